#include "text/pattern_dialect.h"

#include "core/fail.h"

namespace weft::text {
namespace {

// PCRE2's own \s includes U+180E, and its \w lacks marks until version 10.43.
constexpr std::string_view space_members = R"(\t-\r\x{85}\p{Z})";
constexpr std::string_view word_members = R"(\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc})";

class Translator {
 public:
  explicit Translator(std::string_view pattern) : rest_(pattern) {}

  std::string run() {
    while (!rest_.empty()) {
      if (rest_[0] == '\\') {
        escape();
      } else if (class_depth_ > 0) {
        class_member();
      } else {
        ordinary();
      }
    }
    return out_;
  }

 private:
  [[noreturn]] static void refuse(std::string_view feature) {
    fail<UnsupportedError>("tokenizer", "the split pattern uses {}, which Weft lacks", feature);
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_braces() {
    const size_t close = rest_.find('}');
    if (close == std::string_view::npos) refuse("an unclosed brace");
    return take(close + 1);
  }

  void escape() {
    const std::string_view code = take(2);
    const char letter = code.back();
    const bool negated = letter == 'S' || letter == 'W';
    if (letter == 's' || letter == 'w' || (negated && class_depth_ == 0)) {
      const auto members = letter == 's' || letter == 'S' ? space_members : word_members;
      out_ += class_depth_ > 0 ? members : message("[{}{}]", negated ? "^" : "", members);
    } else if (letter == 'u') {
      out_ += message("\\x{{{}}}", take(4));
    } else if (letter == 'v') {
      out_ += "\\x0B";
    } else if ((letter == 'p' || letter == 'P' || letter == 'x') && rest_.starts_with('{')) {
      // A bare script name means "script extensions" to PCRE2. Category names have two letters.
      const std::string_view name = take_braces().substr(1);
      const bool script = letter != 'x' && name.size() > 3 && name[0] != '^';
      out_ += message("{}{{{}{}", code, script ? "sc:" : "", name);
    } else if (std::string_view("hHbBVWCKQ").find(letter) != std::string_view::npos) {
      refuse(code);
    } else {
      out_ += code;
    }
  }

  // A class inside a class is a union, so its brackets can be dropped.
  void class_member() {
    if (rest_.starts_with("&&")) refuse("an intersection of classes (&&)");
    if (rest_.starts_with("[^") || rest_.starts_with("[:")) refuse("a nested [^ or [: class");
    const char next = take(1)[0];
    if (next == '[') {
      ++class_depth_;
    } else if (next != ']' || --class_depth_ == 0) {
      out_ += next;
    }
  }

  void ordinary() {
    if (rest_.starts_with("(?m")) refuse("the option (?m)");
    if (rest_.starts_with("{,")) refuse("a count without a minimum");
    if (rest_.starts_with("}+")) refuse("a repeated count ({n,m}+)");
    if (rest_[0] == '[') ++class_depth_;
    out_ += take(1);
  }

  std::string_view rest_;
  std::string out_;
  int class_depth_ = 0;
};

}  // namespace

std::string to_pcre2_dialect(std::string_view pattern) { return Translator(pattern).run(); }

std::string escape_pattern(std::string_view text) {
  std::string pattern;
  for (const char next : text) {
    if (std::string_view(R"(\^$.|?*+()[]{})").find(next) != std::string_view::npos) pattern += '\\';
    pattern += next;
  }
  return pattern;
}

}  // namespace weft::text
