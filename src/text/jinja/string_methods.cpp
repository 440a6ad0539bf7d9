#include <algorithm>

#include "text/character_data.h"
#include "text/jinja/builtins.h"
#include "text/jinja/operators.h"
#include "text/jinja/print.h"
#include "text/unicode.h"

namespace weft::jinja {
namespace {

using Self = const Value&;
using Args = const Arguments&;

constexpr size_t npos = std::string_view::npos;

bool is_upper(char32_t code) { return text::category(code) == text::Category::upper; }
bool is_lower(char32_t code) { return text::category(code) == text::Category::lower; }
bool is_alpha(char32_t code) { return text::category(code) <= text::Category::other_letter; }
bool is_digit(char32_t code) { return text::category(code) == text::Category::digit; }
bool is_alnum(char32_t code) { return is_alpha(code) || is_digit(code); }

size_t count_if(std::string_view rest, bool (*accepts)(char32_t)) {
  Budget::scan(4 * rest.size());
  size_t count = 0;
  while (!rest.empty()) count += accepts(text::first_char(take_char(rest)).code) ? 1 : 0;
  return count;
}

template <bool (*accepts)(char32_t)>
Value consists_of(Self self, Args) {
  return !self.view().empty() && count_if(self.view(), accepts) == count_chars(self.view());
}

template <bool (*wanted)(char32_t), bool (*unwanted)(char32_t)>
Value has_only_case(Self self, Args) {
  return count_if(self.view(), wanted) > 0 && count_if(self.view(), unwanted) == 0;
}

enum class Case { lower, upper, sentence, title };

template <Case style>
Value recase(Self self, Args) {
  Budget::scan(8 * self.view().size());
  std::string out;
  bool capital = style != Case::lower;
  for (std::string_view rest = self.view(); !rest.empty();) {
    const text::Utf8Char next = text::first_char(rest);
    const std::string_view bytes = take_char(rest);
    const char32_t changed = capital ? text::to_upper(next.code) : text::to_lower(next.code);
    out += changed == next.code ? std::string(bytes) : text::to_utf8(changed);
    if (style == Case::sentence) capital = false;
    if (style == Case::title) capital = !is_upper(next.code) && !is_lower(next.code);
  }
  return Text(out, self.text().origin());
}

template <bool leading, bool trailing>
Value strip(Self self, Args args) {
  const auto strips = [&](std::string_view character) {
    Budget::spend();
    return args[0].given() ? search(args[0].view(), character) != npos
                           : is_space(text::first_char(character).code);
  };
  std::string_view rest = self.view();
  while (leading && !rest.empty() && strips(rest.substr(0, text::first_char(rest).size))) {
    take_char(rest);
  }
  while (trailing && !rest.empty()) {
    const size_t last = rest.size() - text::last_char(rest).size;
    if (!strips(rest.substr(last))) break;
    rest = rest.substr(0, last);
  }
  return self.text().slice(rest);
}

// `limit` counts the splits, and a negative one is no limit.
List split_at_spaces(const Text& string, int64_t limit) {
  Budget::scan(4 * string.size());
  List parts;
  for (std::string_view rest = strip_leading_space(string.view()); !rest.empty();) {
    const std::string_view start = rest;
    const bool last = std::ssize(parts) == limit;
    while (!rest.empty() && (last || !is_space(text::first_char(rest).code))) take_char(rest);
    parts.emplace_back(string.slice(start.substr(0, start.size() - rest.size())));
    rest = strip_leading_space(rest);
  }
  return parts;
}

List split_at(const Text& string, std::string_view separator, int64_t limit) {
  if (separator.empty()) reject("the separator is empty");
  List parts;
  std::string_view rest = string.view();
  while (std::ssize(parts) != limit) {
    const size_t at = search(rest, separator);
    if (at == npos) break;
    parts.emplace_back(string.slice(rest.substr(0, at)));
    rest.remove_prefix(at + separator.size());
  }
  parts.emplace_back(string.slice(rest));
  return parts;
}

Value split(Self self, Args args) {
  const int64_t limit = args.get(1, int64_t{-1}).integer();
  return args[0].given() ? split_at(self.text(), args[0].view(), limit)
                         : split_at_spaces(self.text(), limit);
}

Value backwards(const Value& value) {
  return slice(value, Value::none(), Value::none(), int64_t{-1});
}

Value split_from_end(Self self, Args args) {
  const Value separator = args[0].given() ? backwards(args[0]) : Value();
  const Value parts = backwards(split(backwards(self), {{separator, args[1]}}));
  List result;
  for (const Value& part : parts.items()) result.push_back(backwards(part));
  return result;
}

Value split_lines(Self self, Args args) {
  Budget::scan(4 * self.view().size());
  List lines;
  for (std::string_view rest = self.view(); !rest.empty();) {
    const size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    const size_t next = std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size());
    lines.emplace_back(self.text().slice(rest.substr(0, args[0].truthy() ? next : end)));
    rest.remove_prefix(next);
  }
  return lines;
}

Value replace(Self self, Args args) {
  const int64_t limit = args.get(2, int64_t{-1}).integer();
  if (!args[0].view().empty()) {
    return join(split_at(self.text(), args[0].view(), limit), args[1].text());
  }
  Text out;  // an empty string is found before each character, and at the end
  std::string_view rest = self.view();
  for (int64_t count = 0; count != limit; ++count) {
    out.append(args[1].text());
    if (rest.empty()) break;
    out.append(self.text(), take_char(rest));
  }
  return std::move(out.append(self.text(), rest));
}

template <bool at_start>
Value has_affix(Self self, Args args) {
  const List affixes = args[0].is_sequence() ? args[0].items() : List{args[0]};
  return std::ranges::any_of(affixes, [&](const Value& affix) {
    Budget::scan(affix.view().size());
    return at_start ? self.view().starts_with(affix.view()) : self.view().ends_with(affix.view());
  });
}

template <bool at_start>
Value remove_affix(Self self, Args args) {
  if (!has_affix<at_start>(self, args).truthy()) return self;
  const size_t cut = args[0].view().size();
  return self.text().slice(self.view().substr(at_start ? cut : 0, self.view().size() - cut));
}

template <bool first>
Value find(Self self, Args args) {
  size_t found = npos;
  for (size_t at = 0; (at = search(self.view(), args[0].view(), at)) != npos; ++at) {
    Budget::spend();
    found = at;
    if (first) break;
  }
  if (found == npos) return int64_t{-1};
  return static_cast<int64_t>(count_chars(self.view().substr(0, found)));
}

constexpr Builtin methods[] = {
    {"capitalize", "", recase<Case::sentence>},
    {"count", "sub",
     [](Self self, Args args) -> Value {
       return int64_t{std::ssize(split_at(self.text(), args[0].view(), -1)) - 1};
     }},
    {"endswith", "suffix", has_affix<false>},
    {"find", "sub", find<true>},
    {"format", "*", [](Self self, Args args) -> Value { return format_braces(self.text(), args); }},
    {"isalnum", "", consists_of<is_alnum>},
    {"isalpha", "", consists_of<is_alpha>},
    {"isdigit", "", consists_of<is_digit>},
    {"islower", "", has_only_case<is_lower, is_upper>},
    {"isspace", "", consists_of<is_space>},
    {"isupper", "", has_only_case<is_upper, is_lower>},
    {"join", "iterable",
     [](Self self, Args args) -> Value { return join(iterate(args[0]).items(), self.text()); }},
    {"lower", "", recase<Case::lower>},
    {"lstrip", "chars", strip<true, false>},
    {"removeprefix", "prefix", remove_affix<true>},
    {"removesuffix", "suffix", remove_affix<false>},
    {"replace", "old new count", replace},
    {"rfind", "sub", find<false>},
    {"rsplit", "sep maxsplit", split_from_end},
    {"rstrip", "chars", strip<false, true>},
    {"split", "sep maxsplit", split},
    {"splitlines", "keepends", split_lines},
    {"startswith", "prefix", has_affix<true>},
    {"strip", "chars", strip<true, true>},
    {"title", "", recase<Case::title>},
    {"upper", "", recase<Case::upper>},
};

}  // namespace

std::span<const Builtin> string_methods() { return methods; }

Value call_string_method(std::string_view name, const Value& self, Arguments arguments) {
  return find_builtin(methods, name)->call(to_string(self), std::move(arguments));
}

Text join(const List& items, const Text& separator) {
  Text out;
  for (const Value& item : items) {
    Budget::spend();
    if (&item != items.data()) out.append(separator);
    print(out, item);
  }
  return out;
}

}  // namespace weft::jinja
