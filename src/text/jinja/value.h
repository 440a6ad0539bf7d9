// Python's values, as far as templates need them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "text/jinja/text.h"

namespace weft {
class Json;
}

namespace weft::jinja {

class Value;
struct Arguments;
using List = std::vector<Value, Metered<Value>>;
using Function = std::function<Value(Arguments)>;
class Dict;

/// Cheap to copy. All but a namespace are immutable, and a namespace belongs to the interpreter,
/// so values never own one another in a cycle.
class Value {
 public:
  enum class Kind {
    undefined,
    none,
    boolean,
    integer,
    real,
    string,
    list,
    tuple,
    dict,
    name_space,
    loop,
    function
  };

  Value();
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  Value(bool value);
  Value(int64_t value);
  Value(double value);
  Value(Text text);
  Value(const char* text) : Value(Text(text)) {}
  Value(List items, Kind kind = Kind::list);
  Value(Dict entries);
  static Value none();
  /// An error that comes of using it quotes `name`.
  static Value undefined(std::string_view name);
  static Value name_space(Dict* members);
  /// The variable `loop` at `index` of the list `items`.
  static Value loop(const Value& items, size_t index);
  /// `captured` is what `body` holds on to.
  static Value function(Function body, const Value& captured = {});
  /// Its strings have the given origin.
  static Value from_json(const Json& json, int origin);

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool defined() const { return kind_ != Kind::undefined; }
  /// Neither undefined nor none.
  bool given() const { return defined() && kind_ != Kind::none; }
  bool is_whole() const { return is(Kind::boolean) || is(Kind::integer); }
  bool is_number() const { return is_whole() || is(Kind::real); }
  bool is_sequence() const { return is(Kind::list) || is(Kind::tuple); }
  std::string_view type_name() const;
  bool truthy() const;

  /// These reject a value of another kind. A loop's integer() is its index.
  int64_t integer() const;
  double real() const;
  const Text& text() const;
  std::string_view view() const { return text().view(); }
  const List& items() const;
  const Dict& dict() const;
  Dict& members() const;
  Value call(Arguments arguments) const;

  /// Throws "expected `what`, not a list", or "'x' is undefined".
  [[noreturn]] void reject_kind(std::string_view what) const;

  friend bool operator==(const Value& left, const Value& right);

 private:
  template <class T>
  Value(Kind kind, T object, int depth);
  template <class T>
  const T& object() const;

  Kind kind_ = Kind::undefined;
  int depth_ = 0;
  union {
    int64_t integer_ = 0;
    double real_;
  };
  std::shared_ptr<void> object_;
};

/// Keeps its keys in order. A search is linear, and charged to the budget.
class Dict {
 public:
  using Entry = std::pair<Value, Value>;

  const Value* find(const Value& key) const;
  const Value* find_name(std::string_view key) const;
  void set(Value key, Value value);
  void set_name(std::string_view key, Value value) { set(Text(key), std::move(value)); }

  std::vector<Entry, Metered<Entry>> entries;
};

struct Arguments {
  List positional;
  Dict named;

  /// Undefined if there are too few.
  const Value& operator[](size_t index) const;
  /// The same, with a default for one that is undefined or none.
  Value get(size_t index, Value fallback) const;
};

}  // namespace weft::jinja
