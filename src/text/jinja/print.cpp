#include "text/jinja/print.h"

#include <charconv>
#include <cmath>

#include "core/fail.h"
#include "text/character_data.h"
#include "text/jinja/operators.h"
#include "text/unicode.h"

namespace weft::jinja {
namespace {

using Kind = Value::Kind;

std::string print_real(double value) {
  if (std::isnan(value)) return "nan";
  std::string digits = message("{}", value);
  if (digits.find_first_not_of("-0123456789") == std::string::npos) digits += ".0";
  return digits;
}

// `escape` gives a character's spelling, or nothing if it stands for itself.
template <class Escape>
void write_quoted(Text& out, const Text& string, std::string_view quote, const Escape& escape) {
  Budget::scan(4 * string.size());
  out.append(quote);
  std::string_view unwritten = string.view();
  for (std::string_view rest = unwritten; !rest.empty();) {
    const char32_t code = text::first_char(rest).code;
    const std::string_view before = unwritten.substr(0, unwritten.size() - rest.size());
    take_char(rest);
    std::string spelling = escape(static_cast<uint32_t>(code));
    if (code == '\\' || code == static_cast<char32_t>(quote[0])) spelling = {'\\', char(code)};
    if (code == '\n') spelling = "\\n";
    if (code == '\r') spelling = "\\r";
    if (code == '\t') spelling = "\\t";
    if (spelling.empty()) continue;
    out.append(string, before).append(spelling, string.origin());
    unwritten = rest;
  }
  out.append(string, unwritten).append(quote);
}

std::string python_escape(uint32_t code) {
  if (code == ' ' || text::category(code) < text::Category::space) return "";
  return message(code < 0x100 ? "\\x{:02x}" : code < 0x10000 ? "\\u{:04x}" : "\\U{:08x}", code);
}

std::string json_escape(uint32_t code, bool ascii) {
  if (code == '\b') return "\\b";
  if (code == '\f') return "\\f";
  if (code >= ' ' && (code < 0x7f || !ascii)) return "";
  if (code < 0x10000) return message("\\u{:04x}", code);
  return message("\\u{:04x}\\u{:04x}", 0xd800 + ((code - 0x10000) >> 10), 0xdc00 + (code & 0x3ff));
}

void represent(Text& out, const Value& value);

void represent_entries(Text& out, const Dict& dict) {
  out.append("{");
  for (const Dict::Entry& entry : dict.entries) {
    if (&entry != dict.entries.data()) out.append(", ");
    represent(out, entry.first);
    represent(out.append(": "), entry.second);
  }
  out.append("}");
}

// As repr().
void represent(Text& out, const Value& value) {
  const Budget::Level level;
  if (value.is(Kind::string)) {
    const auto has = [&](char quote) { return value.view().find(quote) != std::string::npos; };
    write_quoted(out, value.text(), has('\'') && !has('"') ? "\"" : "'", python_escape);
  } else if (value.is_sequence()) {
    const List& items = value.items();
    out.append(value.is(Kind::list) ? "[" : "(");
    for (const Value& item : items) represent(out.append(&item == items.data() ? "" : ", "), item);
    out.append(value.is(Kind::list) ? "]" : items.size() == 1 ? ",)" : ")");
  } else if (value.is(Kind::dict)) {
    represent_entries(out, value.dict());
  } else if (value.is(Kind::name_space)) {
    represent_entries(out.append("<Namespace "), value.members());
    out.append(">");
  } else if (value.is(Kind::boolean)) {
    out.append(value.truthy() ? "True" : "False");
  } else if (value.is_number()) {
    out.append(value.is_whole() ? message("{}", value.integer()) : print_real(value.real()));
  } else if (!value.given()) {
    out.append(value.defined() ? "None" : "Undefined");
  } else {
    reject(message("{} cannot be printed", value.type_name()));
  }
}

class JsonWriter {
 public:
  JsonWriter(Text& out, const JsonStyle& style) : out_(out), style_(style) {}

  void write(const Value& value, int depth) {
    if (value.is(Kind::string)) {
      write_quoted(out_, value.text(), "\"",
                   [&](uint32_t code) { return json_escape(code, style_.ascii); });
    } else if (value.is_sequence() || value.is(Kind::dict)) {
      write_container(value, depth);
    } else if (value.is(Kind::none)) {
      out_.append("null");
    } else if (value.is(Kind::boolean)) {
      out_.append(value.truthy() ? "true" : "false");
    } else if (!value.is_number()) {
      value.reject_kind("a value that JSON can hold");
    } else if (std::isfinite(value.real())) {
      represent(out_, value);
    } else {
      out_.append(std::isnan(value.real()) ? "NaN" : value.real() < 0 ? "-Infinity" : "Infinity");
    }
  }

 private:
  void write_container(const Value& value, int depth) {
    const bool object = value.is(Kind::dict);
    List items = object ? pairs(value.dict()) : value.items();
    if (object && style_.sort_keys) items = sorted(items, iterate(value).items(), false);
    out_.append(object ? "{" : "[");
    for (const Value& item : items) {
      if (&item != items.data()) out_.append(style_.item_separator);
      new_line(depth + 1);
      if (object) write_key(item.items()[0]);
      write(object ? item.items()[1] : item, depth + 1);
    }
    if (!items.empty()) new_line(depth);
    out_.append(object ? "}" : "]");
  }

  void write_key(const Value& key) {
    write(key.is(Kind::string) ? key : Value(to_json(key, {})), 0);
    out_.append(style_.key_separator);
  }

  void new_line(int depth) {
    if (!style_.indent) return;
    out_.append("\n");
    for (int i = 0; i < depth; ++i) out_.append(*style_.indent);
  }

  Text& out_;
  const JsonStyle& style_;
};

const Value& format_field(std::string_view field, const Arguments& arguments, size_t& next) {
  size_t index = field.empty() ? next++ : 0;
  const char* start = field.data();
  const char* end = start + field.size();
  if (std::from_chars(start, end, index).ptr == end) {
    if (index >= arguments.positional.size()) reject("too few values for the format");
    return arguments[index];
  }
  const Value* value = arguments.named.find_name(field);
  if (value == nullptr) refuse("format field", field);
  return *value;
}

}  // namespace

void print(Text& out, const Value& value) {
  if (value.is(Kind::string)) {
    out.append(value.text());
  } else if (value.defined()) {
    represent(out, value);
  }
}

Value to_string(const Value& value) {
  if (value.is(Kind::string)) return value;
  Text out;
  print(out, value);
  return out;
}

Text to_json(const Value& value, const JsonStyle& style) {
  Text out;
  JsonWriter(out, style).write(value, 0);
  return out;
}

Text format_percent(const Text& format, const List& values) {
  Text out;
  std::string_view rest = format.view();
  size_t used = 0;
  for (size_t at = rest.find('%'); at != std::string_view::npos; at = rest.find('%')) {
    const std::string_view field = rest.substr(at, 2);
    out.append(format, rest.substr(0, field == "%%" ? at + 1 : at));
    rest.remove_prefix(at + field.size());
    if (field == "%%") continue;
    if (used == values.size()) reject("too few values for the format");
    const Value& value = values[used++];
    if (field == "%s") {
      print(out, value);
    } else if (field == "%r") {
      represent(out, value);
    } else if (field == "%d") {
      represent(out, truncate(value));
    } else {
      refuse("format field", field);
    }
  }
  if (used < values.size()) reject("too many values for the format");
  return std::move(out.append(format, rest));
}

Text format_braces(const Text& format, const Arguments& arguments) {
  Text out;
  std::string_view rest = format.view();
  Budget::scan(rest.size());
  size_t next = 0;
  for (size_t at = rest.find_first_of("{}"); at < rest.size(); at = rest.find_first_of("{}")) {
    const bool doubled = at + 1 < rest.size() && rest[at + 1] == rest[at];
    const size_t end = doubled ? at + 1 : rest.find('}', at + 1);
    if (!doubled && (rest[at] == '}' || end == std::string_view::npos)) {
      reject("a brace in the format has no partner");
    }
    out.append(format, rest.substr(0, doubled ? end : at));
    if (!doubled) print(out, format_field(rest.substr(at + 1, end - at - 1), arguments, next));
    rest.remove_prefix(end + 1);
  }
  return std::move(out.append(format, rest));
}

}  // namespace weft::jinja
