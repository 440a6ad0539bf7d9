// The bounds on a template, which comes from an untrusted file, and its errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace weft::jinja {

inline constexpr int max_nesting = 64;       ///< of brackets and blocks in the source
inline constexpr int max_tree_depth = 200;   ///< a chain such as a + b + c adds one for each link
inline constexpr int max_value_depth = 128;  ///< of lists and dicts
inline constexpr int max_recursion = 400;    ///< of evaluation, through all macro calls
inline constexpr int64_t max_range = 100'000;
inline constexpr uint64_t max_steps = 10'000'000;
inline constexpr size_t max_text_bytes = size_t{32} << 20;
inline constexpr size_t max_memory = size_t{256} << 20;

/// What one rendering has used. While it lives, all values on its thread are charged to it, so it
/// must outlive them.
class Budget {
 public:
  Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  /// Errors name this line from now on.
  static void at_line(int line);
  static int line();

  static void spend(uint64_t steps = 1);
  /// For a copy or comparison of that many bytes. Work by character passes a multiple.
  static void scan(size_t bytes);
  static void acquire(size_t bytes);
  static void release(size_t bytes) noexcept;

  /// One level of recursion.
  struct Level {
    Level();
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level();
  };

 private:
  Budget* outer_;
  uint64_t steps_ = 0;
  size_t bytes_ = 0;
  int levels_ = 0;
  int line_ = 0;
};

/// An allocator that charges the budget before it allocates.
template <class T>
struct Metered {
  using value_type = T;

  Metered() = default;
  template <class U>
  Metered(const Metered<U>& /*other*/) {}

  T* allocate(size_t count) {
    Budget::acquire(count * sizeof(T));
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* items, size_t count) noexcept {
    Budget::release(count * sizeof(T));
    std::allocator<T>().deallocate(items, count);
  }
  bool operator==(const Metered&) const = default;
};

/// Throws FormatError.
[[noreturn]] void reject(std::string_view what, int line = Budget::line());
/// Throws UnsupportedError, such as "the filter 'wordwrap' is not supported".
[[noreturn]] void refuse(std::string_view kind, std::string_view name, int line = Budget::line());

}  // namespace weft::jinja
