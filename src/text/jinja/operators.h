// What Python's operators and Jinja's sandbox do with values.
#pragma once

#include <string_view>

#include "text/jinja/value.h"

namespace weft::jinja {

/// `symbol` is an arithmetic operator, "~", a comparison, "in" or "not in".
Value apply_operator(std::string_view symbol, const Value& left, const Value& right);
bool less(const Value& left, const Value& right);
/// A number without its fraction.
int64_t truncate(const Value& number);

/// A list or tuple of what a `for` visits.
Value iterate(const Value& value);
int64_t length(const Value& value);
/// Tuples of key and value.
List pairs(const Dict& dict);
/// `items` in the order of their `keys`; equal ones keep their places.
List sorted(const List& items, const List& keys, bool descending);

/// `object.name` and `object[key]`. Each falls back on the other, and then is undefined.
Value attribute(const Value& object, std::string_view name);
Value item(const Value& object, const Value& key);
/// A bound that is left out is none.
Value slice(const Value& object, const Value& start, const Value& stop, const Value& step);

}  // namespace weft::jinja
