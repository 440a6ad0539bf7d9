#include "text/jinja/builtins.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <mutex>

#include "core/fail.h"
#include "text/jinja/operators.h"
#include "text/jinja/print.h"

namespace weft::jinja {
namespace {

using Kind = Value::Kind;
using Self = const Value&;
using Args = const Arguments&;

Value range(Self, Args args) {
  const bool from_zero = args.positional.size() < 2;
  const Value start = from_zero ? Value(int64_t{0}) : args[0];
  const int64_t distance = apply_operator("-", args[from_zero ? 0 : 1], start).integer();
  const int64_t step = args.get(2, int64_t{1}).integer();
  if (step == 0) reject("a range's step is zero");
  const int64_t whole_steps = distance / step;
  const bool partial_step = distance % step != 0 && (distance < 0) == (step < 0);
  const int64_t count = whole_steps + (partial_step ? 1 : 0);
  if (count > max_range) reject(message("a range has more than {} items", max_range));
  List items;
  for (int64_t i = 0; i < count; ++i) items.emplace_back(start.integer() + i * step);
  return items;
}

Value raise_exception(Self, Args args) {
  constexpr size_t longest = 1000;
  fail<ArgumentError>("chat template", "{}", to_string(args[0]).view().substr(0, longest));
}

std::tm local_time() {
  static std::mutex mutex;  // std::localtime returns shared storage
  const std::lock_guard lock(mutex);
  const std::time_t now = std::time(nullptr);
  return *std::localtime(&now);
}

// One field at a time, since some C libraries abort on a field that they do not know.
Value strftime_now(Self, Args args) {
  constexpr std::string_view known = "aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyY%";
  constexpr uint64_t steps_per_call = 100;
  Budget::spend(steps_per_call);
  const std::tm now = local_time();
  const Text& format = args[0].text();
  std::string_view rest = format.view();
  Text out;
  for (size_t at = rest.find('%'); at != std::string_view::npos; at = rest.find('%')) {
    const bool unpadded = rest.substr(at).starts_with("%-");
    const std::string_view field = rest.substr(at, unpadded ? 3 : 2);
    if (field.size() < 2 || known.find(field.back()) == std::string_view::npos) {
      refuse("time format", field);
    }
    std::array<char, 128> buffer{};
    const std::array<char, 3> plain{'%', field.back(), '\0'};
    std::string_view text(buffer.data(),
                          std::strftime(buffer.data(), buffer.size(), plain.data(), &now));
    while (unpadded && text.size() > 1 && (text[0] == '0' || text[0] == ' ')) text.remove_prefix(1);
    out.append(format, rest.substr(0, at)).append(text);
    rest.remove_prefix(at + field.size());
  }
  return std::move(out.append(format, rest));
}

constexpr Builtin functions[] = {
    {"dict", "*", [](Self, Args args) -> Value { return make_dict(args); }},
    {"raise_exception", "message", raise_exception},
    {"range", "start stop step", range},
    {"strftime_now", "format", strftime_now},
};

constexpr Builtin dict_methods[] = {
    {"copy", "", [](Self self, Args) { return self; }},
    {"get", "key default",
     [](Self self, Args args) {
       const Value* found = self.dict().find(args[0]);
       return found != nullptr ? *found : args.positional.size() > 1 ? args[1] : Value::none();
     }},
    {"items", "", [](Self self, Args) -> Value { return pairs(self.dict()); }},
    {"keys", "", [](Self self, Args) { return iterate(self); }},
    {"values", "",
     [](Self self, Args) -> Value {
       List values;
       for (const auto& entry : self.dict().entries) values.push_back(entry.second);
       return values;
     }},
};

constexpr Builtin list_methods[] = {
    {"count", "value",
     [](Self self, Args args) -> Value {
       return int64_t{std::ranges::count(self.items(), args[0])};
     }},
    {"index", "value",
     [](Self self, Args args) -> Value {
       const auto found = std::ranges::find(self.items(), args[0]);
       if (found == self.items().end()) reject("the value is not in the list");
       return int64_t{found - self.items().begin()};
     }},
};

constexpr Builtin loop_methods[] = {
    {"cycle", "*",
     [](Self self, Args args) {
       if (args.positional.empty()) reject("'cycle' needs values");
       return args[self.integer() % args.positional.size()];
     }},
};

template <Kind kind>
Value has_kind(Self self, Args) {
  return self.is(kind);
}

bool is_sized(Self self) {
  return !self.defined() || self.is_sequence() || self.is(Kind::string) || self.is(Kind::dict);
}

bool leaves(Self self, const Value& divisor, int64_t remainder) {
  return apply_operator("%", self, divisor) == Value(remainder);
}

constexpr Builtin tests[] = {
    {"boolean", "", has_kind<Kind::boolean>},
    {"callable", "",
     [](Self self, Args) -> Value { return self.is(Kind::function) || !self.defined(); }},
    {"defined", "", [](Self self, Args) -> Value { return self.defined(); }},
    {"divisibleby", "num", [](Self self, Args args) -> Value { return leaves(self, args[0], 0); }},
    {"even", "", [](Self self, Args) -> Value { return leaves(self, int64_t{2}, 0); }},
    {"false", "",
     [](Self self, Args) -> Value { return self.is(Kind::boolean) && !self.truthy(); }},
    {"float", "", has_kind<Kind::real>},
    {"integer", "", has_kind<Kind::integer>},
    {"iterable", "", [](Self self, Args) -> Value { return is_sized(self); }},
    {"lower", "", [](Self self, Args) { return call_string_method("islower", self); }},
    {"mapping", "", has_kind<Kind::dict>},
    {"none", "", has_kind<Kind::none>},
    {"number", "", [](Self self, Args) -> Value { return self.is_number(); }},
    {"odd", "", [](Self self, Args) -> Value { return leaves(self, int64_t{2}, 1); }},
    {"sameas", "other",
     [](Self self, Args args) -> Value { return self.is(args[0].kind()) && self == args[0]; }},
    {"sequence", "", [](Self self, Args) -> Value { return is_sized(self); }},
    {"string", "", has_kind<Kind::string>},
    {"true", "", [](Self self, Args) -> Value { return self.is(Kind::boolean) && self.truthy(); }},
    {"undefined", "", has_kind<Kind::undefined>},
    {"upper", "", [](Self self, Args) { return call_string_method("isupper", self); }},
};

// Tests that stand for an operator, whose own symbol also names them.
constexpr std::pair<std::string_view, std::string_view> comparisons[] = {
    {"eq", "=="}, {"equalto", "=="},    {"ne", "!="}, {"lt", "<"}, {"lessthan", "<"},
    {"le", "<="}, {"greaterthan", ">"}, {"ge", ">="}, {"gt", ">"}, {"in", "in"},
};

Value bind(const Builtin* builtin, const Value& self) {
  if (builtin == nullptr) return {};
  return Value::function(
      [builtin, self](Arguments arguments) { return builtin->call(self, std::move(arguments)); },
      self);
}

}  // namespace

Value Builtin::call(const Value& self, Arguments arguments) const {
  if (parameters == "*") return body(self, arguments);
  std::vector<std::string_view> names;
  for (std::string_view rest = parameters; !rest.empty();) {
    names.push_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(names.back().size() + 1, rest.size()));
  }
  if (arguments.positional.size() > names.size()) {
    reject(message("'{}' takes at most {} arguments here", name, names.size()));
  }
  for (auto& [key, value] : arguments.named.entries) {
    const size_t index = std::ranges::find(names, key.view()) - names.begin();
    if (index == names.size()) refuse(message("'{}' argument", name), key.view());
    if (arguments.positional.size() <= index) arguments.positional.resize(index + 1);
    arguments.positional[index] = std::move(value);
  }
  return body(self, arguments);
}

const Builtin* find_builtin(std::span<const Builtin> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Builtin::name);
  return found == table.end() ? nullptr : &*found;
}

bool apply_test(std::string_view name, const Value& self, Arguments arguments) {
  Budget::spend();
  if (const Builtin* test = find_builtin(tests, name)) {
    return test->call(self, std::move(arguments)).truthy();
  }
  for (const auto& [word, symbol] : comparisons) {
    if (name == word || name == symbol) return apply_operator(symbol, self, arguments[0]).truthy();
  }
  refuse("test", name);
}

Value find_method(const Value& self, std::string_view name) {
  if (self.is(Kind::string)) return bind(find_builtin(string_methods(), name), self);
  if (self.is(Kind::dict)) return bind(find_builtin(dict_methods, name), self);
  if (self.is(Kind::loop)) return bind(find_builtin(loop_methods, name), self);
  return self.is_sequence() ? bind(find_builtin(list_methods, name), self) : Value();
}

Value find_function(std::string_view name) { return bind(find_builtin(functions, name), {}); }

Dict make_dict(const Arguments& arguments) {
  Dict dict;
  if (arguments[0].is(Kind::dict)) {
    dict = arguments[0].dict();
  } else {
    const Value entries = iterate(arguments[0]);
    for (const Value& entry : entries.items()) {
      if (entry.items().size() != 2) reject("a dict is made from pairs");
      dict.set(entry.items()[0], entry.items()[1]);
    }
  }
  for (const auto& [key, value] : arguments.named.entries) dict.set(key, value);
  return dict;
}

}  // namespace weft::jinja
