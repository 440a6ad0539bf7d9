#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "text/jinja/builtins.h"
#include "text/jinja/lexer.h"
#include "text/jinja/operators.h"
#include "text/jinja/print.h"
#include "text/unicode.h"

namespace weft::jinja {
namespace {

using Kind = Value::Kind;
using Self = const Value&;
using Args = const Arguments&;

Value replaced(const Value& string, const Value& old_text, const Value& new_text) {
  return call_string_method("replace", string, {{old_text, new_text}});
}

// Follows a path such as "function.name", if one is given.
Value follow(Value value, const Value& path) {
  if (!path.given()) return value;
  if (!path.is(Kind::string)) return item(value, path);
  const Value steps = call_string_method("split", path, {{"."}});
  for (const Value& step : steps.items()) {
    const std::optional<int64_t> index = parse_integer(step.view());
    value = item(value, index ? Value(*index) : step);
  }
  return value;
}

List keys_of(const Value& items, const Value& path, bool case_sensitive = true) {
  List keys;
  for (const Value& entry : items.items()) {
    const Value key = follow(entry, path);
    keys.push_back(key.is(Kind::string) && !case_sensitive ? call_string_method("lower", key)
                                                           : key);
  }
  return keys;
}

Arguments without_first(Args args, size_t count) {
  return {List(args.positional.begin() + count, args.positional.end()), args.named};
}

Value map(Self self, Args args) {
  const Value* path = args.positional.empty() ? args.named.find_name("attribute") : nullptr;
  const Value* fallback = args.named.find_name("default");
  const Value items = iterate(self.truthy() ? self : Value());
  List results;
  for (const Value& entry : items.items()) {
    if (path == nullptr) {
      const std::string_view filter = args[0].view();
      results.push_back(apply_filter(filter, entry, without_first(args, 1)));
    } else {
      const Value found = follow(entry, *path);
      results.push_back(found.defined() || fallback == nullptr ? found : *fallback);
    }
  }
  return results;
}

template <bool keep, bool by_attribute>
Value select(Self self, Args args) {
  constexpr size_t test_at = by_attribute ? 1 : 0;
  const Value items = iterate(self.truthy() ? self : Value());
  List kept;
  for (const Value& entry : items.items()) {
    Budget::spend();
    const Value subject = by_attribute ? follow(entry, args[0]) : entry;
    const bool passes =
        args.positional.size() > test_at
            ? apply_test(args[test_at].view(), subject, without_first(args, test_at + 1))
            : subject.truthy();
    if (passes == keep) kept.push_back(entry);
  }
  return kept;
}

Value sort_items(Self self, Args args) {
  const Value items = iterate(self);
  return sorted(items.items(), keys_of(items, args[2], args[1].truthy()), args[0].truthy());
}

Value sort_dict(Self self, Args args) {
  const Value by_value = int64_t{args[1] == Value("value") ? 1 : 0};
  return sort_items(pairs(self.dict()), {{args[2], args[0], by_value}});
}

template <bool largest>
Value extreme(Self self, Args args) {
  return item(sort_items(self, {{largest, args[0], args[1]}}), int64_t{0});
}

Value unique(Self self, Args args) {
  const Value items = iterate(self);
  const List keys = keys_of(items, args[1], args[0].truthy());
  List kept;
  for (auto key = keys.begin(); key != keys.end(); ++key) {
    if (std::find(keys.begin(), key, *key) == key)
      kept.push_back(items.items()[key - keys.begin()]);
  }
  return kept;
}

Value sum(Self self, Args args) {
  Value total = args.get(1, int64_t{0});
  for (const Value& term : keys_of(iterate(self), args[0]))
    total = apply_operator("+", total, term);
  return total;
}

Value indentation(const Value& width) {
  return width.is(Kind::string) ? width : apply_operator("*", " ", width);
}

Value indent(Self self, Args args) {
  const Value margin = indentation(args.get(0, int64_t{4}));
  const Value lines = call_string_method("splitlines", apply_operator("+", self, "\n"));
  Text out;
  for (const Value& line : lines.items()) {
    const bool first = &line == lines.items().data();
    if (!first) out.append("\n");
    if (first ? args[1].truthy() : line.truthy() || args[2].truthy()) out.append(margin.text());
    out.append(line.text());
  }
  return out;
}

// Unlike str.title(), this starts a word only after a space, a hyphen or a bracket.
Value title(Self self, Args) {
  const Value characters = iterate(to_string(self));
  Text out;
  bool starts_word = true;
  for (const Value& character : characters.items()) {
    out.append(call_string_method(starts_word ? "upper" : "lower", character).text());
    starts_word = character.view().find_first_of("-({[<") == 0 ||
                  is_space(text::first_char(character.view()).code);
  }
  return out;
}

Value escape(Self self, Args) {
  constexpr std::pair<const char*, const char*> entities[] = {
      {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"'", "&#39;"}, {"\"", "&#34;"}};
  Value out = self;
  for (const auto& [character, entity] : entities) out = replaced(out, character, entity);
  return out;
}

Value dump_json(Self self, Args args) {
  JsonStyle style{.ascii = args[0].truthy(), .sort_keys = args[3].truthy()};
  const Value margin = args[1].given() ? indentation(args[1]) : Value();
  if (margin.defined()) {
    style.indent = margin.view();
    style.item_separator = ",";
  }
  if (args[2].given()) {
    const List& separators = args[2].items();
    if (separators.size() != 2) reject("'separators' must be a pair");
    style.item_separator = separators[0].view();
    style.key_separator = separators[1].view();
  }
  return to_json(self, style);
}

// Undefined if it is neither a number nor a string that spells one.
Value to_number(Self self) {
  if (!self.defined()) self.reject_kind("a number");
  if (!self.is(Kind::string)) return self.is_number() ? self : Value();
  const Value digits = call_string_method("strip", self);
  if (const auto whole = parse_integer(digits.view())) return *whole;
  const auto real = parse_real(digits.view());
  return real ? Value(*real) : Value();
}

Value round(Self self, Args args) {
  constexpr int64_t most_digits = 300;
  constexpr uint64_t steps_to_print_them = 1000;
  Budget::spend(steps_to_print_them);
  const int64_t digits = std::clamp(args.get(0, int64_t{0}).integer(), -most_digits, most_digits);
  const Value method = args.get(1, "common");
  const double scale = std::pow(10.0, digits);
  if (method.view() == "ceil") return std::ceil(self.real() * scale) / scale;
  if (method.view() == "floor") return std::floor(self.real() * scale) / scale;
  if (method.view() != "common") refuse("rounding method", method.view());
  if (digits >= 0 && self.is_whole()) return self;
  // Printing rounds the exact value, which scaling would already have rounded.
  if (digits >= 0) return parse_real(message("{:.{}f}", self.real(), digits)).value_or(self.real());
  const double unit = std::pow(10.0, -digits);
  const Value rounded = std::nearbyint(self.real() / unit) * unit;
  return self.is_whole() ? Value(truncate(rounded)) : rounded;
}

Value or_default(Self self, Args args) {
  if (args[1].truthy() ? self.truthy() : self.defined()) return self;
  return args.positional.empty() ? Value("") : args[0];
}

Value count(Self self, Args) { return length(self); }
Value as_string(Self self, Args) { return to_string(self); }

constexpr Builtin filters[] = {
    {"abs", "",
     [](Self self, Args) {
       return self.real() < 0 ? apply_operator("*", self, int64_t{-1}) : self;
     }},
    {"capitalize", "", [](Self self, Args) { return call_string_method("capitalize", self); }},
    {"count", "", count},
    {"d", "default_value boolean", or_default},
    {"default", "default_value boolean", or_default},
    {"dictsort", "case_sensitive by reverse", sort_dict},
    {"e", "", escape},
    {"escape", "", escape},
    {"first", "", [](Self self, Args) { return item(iterate(self), int64_t{0}); }},
    {"float", "default",
     [](Self self, Args args) {
       const Value number = to_number(self);
       return number.defined() ? Value(number.real()) : args.get(0, 0.0);
     }},
    {"format", "*",
     [](Self self, Args args) -> Value {
       return format_percent(to_string(self).text(), args.positional);
     }},
    {"indent", "width first blank", indent},
    {"int", "default",
     [](Self self, Args args) {
       const Value number = to_number(self);
       return number.defined() ? Value(truncate(number)) : args.get(0, int64_t{0});
     }},
    {"items", "",
     [](Self self, Args) -> Value { return self.defined() ? pairs(self.dict()) : List(); }},
    {"join", "d attribute",
     [](Self self, Args args) -> Value {
       return join(keys_of(iterate(self), args[1]), to_string(args[0]).text());
     }},
    {"last", "", [](Self self, Args) { return item(iterate(self), int64_t{-1}); }},
    {"length", "", count},
    {"list", "", [](Self self, Args) -> Value { return iterate(self).items(); }},
    {"lower", "", [](Self self, Args) { return call_string_method("lower", self); }},
    {"map", "*", map},
    {"max", "case_sensitive attribute", extreme<true>},
    {"min", "case_sensitive attribute", extreme<false>},
    {"reject", "*", select<false, false>},
    {"rejectattr", "*", select<false, true>},
    {"replace", "old new count",
     [](Self self, Args args) {
       return call_string_method("replace", self,
                                 {{to_string(args[0]), to_string(args[1]), args[2]}});
     }},
    {"reverse", "",
     [](Self self, Args) {
       return slice(self.is(Kind::string) ? self : iterate(self), Value::none(), Value::none(),
                    int64_t{-1});
     }},
    {"round", "precision method", round},
    {"safe", "", as_string},
    {"select", "*", select<true, false>},
    {"selectattr", "*", select<true, true>},
    {"sort", "reverse case_sensitive attribute", sort_items},
    {"string", "", as_string},
    {"sum", "attribute start", sum},
    {"title", "", title},
    {"tojson", "ensure_ascii indent separators sort_keys", dump_json},
    {"trim", "chars",
     [](Self self, Args args) { return call_string_method("strip", self, {{args[0]}}); }},
    {"unique", "case_sensitive attribute", unique},
    {"upper", "", [](Self self, Args) { return call_string_method("upper", self); }},
};

}  // namespace

Value apply_filter(std::string_view name, const Value& self, Arguments arguments) {
  const Budget::Level level;  // `map` calls other filters
  const Builtin* filter = find_builtin(filters, name);
  if (filter == nullptr) refuse("filter", name);
  return filter->call(self, std::move(arguments));
}

}  // namespace weft::jinja
