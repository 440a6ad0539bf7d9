#include "text/jinja/lexer.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>

#include "core/fail.h"
#include "text/jinja/text.h"
#include "text/unicode.h"

namespace weft::jinja {
namespace {

using TokenKind = Token::Kind;

constexpr size_t nowhere = std::string_view::npos;

bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_char(char c) {
  return is_ascii_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

template <class T, class... Base>
std::optional<T> parse_all(std::string_view text, Base... base) {
  T value{};
  const char* start = text.data();
  const char* end = start + text.size();
  const auto result = std::from_chars(start, end, value, base...);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

// Every line end becomes "\n", and the last one goes.
std::string normalize_lines(std::string_view source) {
  std::string out;
  for (size_t i = 0; i < source.size(); ++i) {
    if (!source.substr(i).starts_with("\r\n")) out += source[i] == '\r' ? '\n' : source[i];
  }
  if (out.ends_with('\n')) out.pop_back();
  return out;
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source), rest_(source) {}

  std::vector<Token> run() {
    while (!rest_.empty()) {
      read_data(find_tag(0));
      if (!rest_.empty()) read_tag();
    }
    emit(TokenKind::end, "");
    return std::move(tokens_);
  }

 private:
  char peek(size_t offset) const { return offset < rest_.size() ? rest_[offset] : '\0'; }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(std::string_view text) {
    return rest_.starts_with(text) && !take(text.size()).empty();
  }
  void skip_space() { take(rest_.size() - strip_leading_space(rest_).size()); }
  void emit(TokenKind kind, std::string_view text) {
    tokens_.push_back({kind, std::string(text), line_});
  }

  size_t find_tag(size_t from) const {
    size_t at = rest_.find('{', from);
    while (at != nowhere && peek(at + 1) != '{' && peek(at + 1) != '%' && peek(at + 1) != '#') {
      at = rest_.find('{', at + 1);
    }
    return std::min(at, rest_.size());
  }

  // Up to the tag at `size`, or the end.
  void read_data(size_t size) {
    std::string_view data = rest_.substr(0, size);
    if (peek(size + 2) == '-') {
      data = strip_trailing_space(data);
    } else if (size < rest_.size() && peek(size + 1) != '{' && peek(size + 2) != '+') {
      const size_t last_line = data.rfind('\n') + 1;
      const bool starts_line =
          last_line > 0 || rest_.size() == source_.size() || rest_.data()[-1] == '\n';
      if (starts_line && strip_leading_space(data.substr(last_line)).empty()) {
        data = data.substr(0, last_line);
      }
    }
    if (!data.empty()) emit(TokenKind::data, data);
    take(size);
  }

  // Where the "%}" of the tag at `at` is, with its sign, if the tag holds only `word`.
  size_t find_bare_close(size_t at, std::string_view word) const {
    if (peek(at + 1) != '%') return nowhere;
    const auto skip_sign = [](std::string_view text) {
      return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    };
    std::string_view text = strip_leading_space(skip_sign(rest_.substr(at + 2)));
    if (!text.starts_with(word)) return nowhere;
    text = strip_leading_space(text.substr(word.size()));
    return skip_sign(text).starts_with("%}") ? rest_.size() - text.size() : nowhere;
  }

  bool accept_close(const std::string& close, bool trims_newline) {
    if (accept("-" + close)) return skip_space(), true;
    if (close != "}}" && accept("+" + close)) return true;
    if (!accept(close)) return false;
    if (trims_newline) accept("\n");
    return true;
  }

  void read_tag() {
    if (find_bare_close(0, "raw") != nowhere) return read_raw();
    const int first_line = line_;
    const char type = take(2)[1];
    if (!accept("-")) accept("+");
    if (type == '#') return skip_comment();
    emit(type == '{' ? TokenKind::open_output : TokenKind::open_block, "");
    const std::string close = type == '{' ? "}}" : "%}";
    int open_braces = 0;
    for (skip_space(); open_braces > 0 || !accept_close(close, type == '%'); skip_space()) {
      if (rest_.empty()) reject(message("a tag has no '{}'", close), first_line);
      open_braces += peek(0) == '{' ? 1 : peek(0) == '}' ? -1 : 0;
      read_token();
    }
    tokens_.push_back({TokenKind::close, close, tokens_.back().line});
  }

  void skip_comment() {
    const size_t end = rest_.find("#}");
    if (end == nowhere) reject("a comment has no '#}'", line_);
    take(end > 0 && (peek(end - 1) == '-' || peek(end - 1) == '+') ? end - 1 : end);
    accept_close("#}", true);
  }

  void read_raw() {
    take(find_bare_close(0, "raw"));
    accept_close("%}", false);
    size_t at = find_tag(0);
    while (at < rest_.size() && find_bare_close(at, "endraw") == nowhere) at = find_tag(at + 1);
    if (at == rest_.size()) reject("'raw' has no 'endraw'", line_);
    read_data(at);
    take(find_bare_close(0, "endraw"));
    accept_close("%}", true);
  }

  void read_token() {
    const char first = peek(0);
    if (first == '"' || first == '\'') return read_string();
    if (is_ascii_digit(first)) return read_number();
    size_t size = 0;
    while (is_name_char(peek(size))) ++size;
    if (size > 0) return emit(TokenKind::name, take(size));
    for (const std::string_view symbol : {"**", "//", "==", "!=", "<=", ">="}) {
      if (accept(symbol)) return emit(TokenKind::symbol, symbol);
    }
    if (std::string_view("+-*/%~<>=()[]{},.:|").find(first) == nowhere) {
      reject(message("unexpected character {}", text::describe_first_char(rest_)), line_);
    }
    emit(TokenKind::symbol, take(1));
  }

  void read_number() {
    size_t size = 0;
    const auto digits_after = [&](size_t skipped) {
      if (!is_ascii_digit(peek(size + skipped))) return;
      for (size += skipped; is_ascii_digit(peek(size)) || peek(size) == '_';) ++size;
    };
    digits_after(0);
    const bool is_index = rest_.data()[-1] == '.';  // as in rows.0.1
    if (!is_index && peek(size) == '.') digits_after(1);
    if (!is_index && (peek(size) == 'e' || peek(size) == 'E')) {
      digits_after(peek(size + 1) == '-' || peek(size + 1) == '+' ? 2 : 1);
    }
    emit(TokenKind::number, take(size));
    std::erase(tokens_.back().text, '_');
  }

  void read_string() {
    Token token{TokenKind::string, "", line_};
    const std::string_view quote = take(1);
    while (!accept(quote)) {
      if (rest_.empty()) reject("a string has no closing quote", token.line);
      token.text += accept("\\") ? read_escape() : std::string(take(1));
    }
    tokens_.push_back(std::move(token));
  }

  std::string read_escape() {
    constexpr std::string_view letters = "\\'\"abfnrtv";
    constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";
    if (accept("\n")) return "";
    if (const size_t at = letters.find(peek(0)); at != nowhere)
      return take(1), std::string{meanings[at]};
    if (accept("x")) return read_code(2, 16);
    if (accept("u")) return read_code(4, 16);
    if (accept("U")) return read_code(8, 16);
    if (peek(0) == 'N') refuse("escape", "\\N", line_);
    size_t octal = 0;
    while (octal < 3 && peek(octal) >= '0' && peek(octal) <= '7') ++octal;
    return octal > 0 ? read_code(octal, 8) : "\\";
  }

  std::string read_code(size_t digits, int base) {
    const auto code = parse_all<uint32_t>(take(digits), base);
    if (!code || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000)) {
      reject("an escape does not name a character", line_);
    }
    return text::to_utf8(*code);
  }

  std::string_view source_;
  std::string_view rest_;
  int line_ = 1;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  const std::string normalized = normalize_lines(source);
  return Lexer(normalized).run();
}

std::optional<int64_t> parse_integer(std::string_view text) { return parse_all<int64_t>(text); }

// Apple's library has no from_chars for doubles. strtod also takes blanks, a plus sign and
// hexadecimal digits, and wants the decimal point of whatever locale the program has set.
std::optional<double> parse_real(std::string_view text) {
  if (text.empty() || text.front() == '+' ||
      text.find_first_not_of("0123456789.+-eEinfatyINFATY") != nowhere) {
    return std::nullopt;
  }
  std::string local(text);
  if (const size_t point = text.find('.'); point != nowhere) {
    local.replace(point, 1, std::localeconv()->decimal_point);
  }
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(local.c_str(), &end);
  const bool is_out_of_range = errno == ERANGE && (value == 0 || std::isinf(value));
  return *end == '\0' && !is_out_of_range ? std::optional(value) : std::nullopt;
}

}  // namespace weft::jinja
