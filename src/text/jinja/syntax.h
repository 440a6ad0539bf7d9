#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::jinja {

/// A part of a template. The comments list its children.
struct Node {
  enum class Kind {
    // Expressions
    string,   ///< `text`
    integer,  ///< `integer`
    real,     ///< `real`
    boolean,  ///< `integer`
    none,
    undefined,
    variable,     ///< named `text`
    list,         ///< items
    tuple,        ///< items
    dict,         ///< key, value, key, value…
    attribute,    ///< object; named `text`
    item,         ///< object, key
    slice,        ///< object, start, stop, step
    call,         ///< function, arguments…
    filter,       ///< subject, arguments…; named `text`
    test,         ///< subject, arguments…; named `text`
    named,        ///< the value of the argument or parameter `text`
    spread,       ///< a list or dict of arguments; `text` is "*" or "**"
    negation,     ///< operand
    conjunction,  ///< left, right
    disjunction,  ///< left, right
    binary,       ///< left, right; the operator is `text`
    comparison,   ///< the first operand, then each other one named by its operator
    choice,       ///< condition, if true, if false
    capture,      ///< a block, whose output is the value
    // Statements. An expression among them is printed.
    block,       ///< statements
    branches,    ///< condition, block, condition, block…
    loop,        ///< target, items, condition, block, else block
    assignment,  ///< target, value
    macro,       ///< parameters…, block; named `text`
    generation,  ///< block
    leave_loop,
    next_item,
  };

  Kind kind = Kind::none;
  int line = 0;
  std::string text;
  int64_t integer = 0;
  double real = 0;
  int depth = 1;
  std::vector<Node> children;
};

/// A block. Throws FormatError, or UnsupportedError for a tag that Weft lacks.
Node parse(std::string_view source);

}  // namespace weft::jinja
