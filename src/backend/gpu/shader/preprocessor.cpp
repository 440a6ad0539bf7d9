#include "backend/gpu/shader/preprocessor.h"

#include <cctype>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "core/fail.h"

namespace weft::gpu {
namespace {

// A custom kernel's text may include itself, or repeat without end.
constexpr int deepest_nesting = 32;
constexpr int most_lines = 1'000'000;

struct Line {
  int number;
  std::string_view directive;  // empty in a line of WGSL
  std::string_view text;
};

using Lines = std::span<const Line>;

std::vector<Line> split_lines(std::string_view text) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const size_t length = std::min(text.find('\n'), text.size());
    std::string_view line = text.substr(0, length);
    text.remove_prefix(std::min(length + 1, text.size()));
    line = line.substr(0, std::min(line.find("//"), line.find('\r')));
    const std::string_view directive = take_token(line, "#") ? take_name(line) : "";
    if (!directive.empty() || !line.empty()) lines.push_back({number, directive, line});
  }
  return lines;
}

/// The index of the #elif, #else or #end that closes the block opened at `opening`.
size_t block_end(Lines lines, size_t opening) {
  int depth = 0;
  for (size_t at = opening + 1; at < lines.size(); ++at) {
    const std::string_view directive = lines[at].directive;
    if (depth == 0 && (directive == "elif" || directive == "else" || directive == "end")) return at;
    if (directive == "if" || directive == "for") ++depth;
    if (directive == "end") --depth;
  }
  fail<ArgumentError>("kernel", "#{} has no #end", lines[opening].directive);
}

class Expander {
 public:
  Expander(Definitions definitions, KernelFiles more_files)
      : definitions_(std::move(definitions)), more_files_(more_files) {}

  std::string run(std::string_view text) {
    try {
      expand(split_lines(text));
    } catch (const ArgumentError& error) {
      throw ArgumentError(message("{} ({}:{})", error.what(), file_, line_));
    }
    return std::move(output_);
  }

 private:
  void expand(Lines lines) {
    lines_read_ += static_cast<int64_t>(lines.size()) + 1;
    if (lines_read_ > most_lines) fail<ArgumentError>("kernel", "it has over {} lines", most_lines);
    if (++depth_ > deepest_nesting) {
      fail<ArgumentError>("kernel", "directives nest over {} deep", deepest_nesting);
    }
    for (size_t at = 0; at < lines.size(); ++at) {
      const std::string_view directive = lines[at].directive;
      if (directive == "if") {
        at = expand_if(lines, at);
        continue;
      }
      const std::string text = interpolate(lines[at]);
      std::string_view rest = text;
      if (directive.empty()) {
        emit(rest);
      } else if (directive == "for") {
        const size_t end = block_end(lines, at);
        expand_for(rest, lines.subspan(at + 1, end - at - 1));
        at = end;
      } else if (directive == "define") {
        const std::string name(take_name(rest));
        definitions_[name] = evaluate(rest);
      } else if (directive == "include") {
        include(rest);
      } else {
        fail<ArgumentError>("kernel", "#{} is out of place", directive);
      }
    }
    --depth_;
  }

  /// Returns the index of the #end.
  size_t expand_if(Lines lines, size_t at) {
    bool taken = false;
    while (lines[at].directive != "end") {
      const size_t end = block_end(lines, at);
      if (!taken &&
          (lines[at].directive == "else" || integer_of(evaluate(interpolate(lines[at]))) != 0)) {
        taken = true;
        expand(lines.subspan(at + 1, end - at - 1));
      }
      at = end;
    }
    return at;
  }

  void expand_for(std::string_view header, Lines body) {
    const std::string name(take_name(header));
    expect_token(header, "in");
    const int64_t first = integer_of(take_expression(header, definitions_));
    expect_token(header, "..");
    const int64_t limit = integer_of(evaluate(header));
    for (int64_t value = first; value < limit; ++value) {
      definitions_[name] = value;
      expand(body);
    }
  }

  std::string_view text_of_file(std::string_view name) const {
    for (const KernelFiles files : {more_files_, kernel_files()}) {
      for (const KernelFile& file : files) {
        if (file.name == name) return file.text;
      }
    }
    fail<ArgumentError>("kernel", "there is no file {}", name);
  }

  void include(std::string_view header) {
    const std::string name = text_of(take_expression(header, definitions_));
    const std::string_view source = text_of_file(name);

    std::optional<Definitions> outer;
    while (header.find_first_not_of(' ') != std::string_view::npos) {
      if (!outer) outer = definitions_;
      const std::string argument(take_name(header));
      expect_token(header, "=");
      definitions_[argument] = take_expression(header, *outer);
      take_token(header, ",");
    }
    if (!outer && !included_.insert(name).second) return;

    std::string including_file = std::exchange(file_, name);
    expand(split_lines(source));
    file_ = std::move(including_file);
    if (outer) definitions_ = std::move(*outer);
  }

  Value evaluate(std::string_view text) const {
    Value value = take_expression(text, definitions_);
    if (text.find_first_not_of(' ') != std::string_view::npos) {
      fail<ArgumentError>("kernel", "'{}' follows an expression", text);
    }
    return value;
  }

  std::string interpolate(const Line& line) {
    line_ = line.number;
    std::string result;
    std::string_view rest = line.text;
    for (size_t at = rest.find("${"); at != std::string_view::npos; at = rest.find("${")) {
      result += rest.substr(0, at);
      rest.remove_prefix(at + 2);
      result += text_of(take_expression(rest, definitions_));
      expect_token(rest, "}");
    }
    return result += rest;
  }

  void emit(std::string_view text) {
    while (!text.empty()) {
      const auto first = static_cast<unsigned char>(text.front());
      if (std::isalnum(first) == 0) {
        output_ += text.front();
        text.remove_prefix(1);
        continue;
      }
      const std::string_view word = take_name(text);
      const auto found = std::isupper(first) != 0 ? definitions_.find(word) : definitions_.end();
      output_ += found == definitions_.end() ? std::string(word) : text_of(found->second);
    }
    output_ += '\n';
  }

  Definitions definitions_;
  KernelFiles more_files_;
  std::set<std::string> included_;
  std::string output_;
  std::string file_ = "text";
  int line_ = 0;
  int depth_ = 0;
  int64_t lines_read_ = 0;
};

}  // namespace

std::string preprocess(std::string_view text, Definitions definitions, KernelFiles more_files) {
  return Expander(std::move(definitions), more_files).run(text);
}

}  // namespace weft::gpu
