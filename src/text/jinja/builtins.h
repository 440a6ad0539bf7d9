// The filters, tests, methods and functions that a template can call.
#pragma once

#include <span>
#include <string_view>

#include "text/jinja/value.h"

namespace weft::jinja {

struct Builtin {
  std::string_view name;
  /// Its parameters' names, between spaces; "*" takes any arguments as they come.
  std::string_view parameters;
  Value (*body)(const Value& self, const Arguments& arguments);

  /// Puts named arguments in their places, and refuses any that it does not know.
  Value call(const Value& self, Arguments arguments) const;
};

/// Null if there is none.
const Builtin* find_builtin(std::span<const Builtin> table, std::string_view name);

/// These two refuse an unknown name.
Value apply_filter(std::string_view name, const Value& self, Arguments arguments);
bool apply_test(std::string_view name, const Value& self, Arguments arguments);

/// These two give a function, or an undefined value.
Value find_method(const Value& self, std::string_view name);
Value find_function(std::string_view name);

std::span<const Builtin> string_methods();
/// Calls one of them on `self` as a string.
Value call_string_method(std::string_view name, const Value& self, Arguments arguments = {});
Text join(const List& items, const Text& separator);

/// As dict(…).
Dict make_dict(const Arguments& arguments);

}  // namespace weft::jinja
