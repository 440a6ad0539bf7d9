#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace weft {

/// An element type. New types are appended, so the numbers are stable.
enum class DType : uint8_t {
  boolean,
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  u64,
  i64,
  f8_e4m3,
  f8_e5m2,
  f16,
  bf16,
  f32,
  f64,
  // GGUF's quantized blocks. Each packs a run of 32 or 256 values along a tensor's last axis.
  q4_0,
  q4_1,
  q5_0,
  q5_1,
  q8_0,
  q2_k,
  q3_k,
  q4_k,
  q5_k,
  q6_k,
  q8_k,
  iq4_nl,
  // Pairs of f32 and of f64: the real part, then the imaginary one.
  c64,
  c128,
};

/// "f32", "bool" and so on.
std::string_view to_string(DType dtype);
std::optional<DType> parse_dtype(std::string_view name);

/// The bytes that `count` consecutive elements take, in whole blocks.
size_t byte_size(DType dtype, int64_t count = 1);
/// The elements in one block: 1 unless the type is quantized.
int64_t block_size(DType dtype);

/// Such a type is neither floating nor an integer. It can be a weight of `linear` or `embedding`,
/// be cut into rows, be moved among devices, and be cast to a floating type.
bool is_quantized(DType dtype);
/// Complex types are not.
bool is_floating(DType dtype);
bool is_complex(DType dtype);
bool is_integer(DType dtype);
bool is_signed(DType dtype);

/// The type of a complex type's parts. Any other type is its own.
DType real_dtype(DType dtype);
/// c128 for f64 and itself, else c64.
DType complex_dtype(DType dtype);

/// The type of a result that mixes the two, by PyTorch's rules. A quantized type counts as f32.
DType promote(DType a, DType b);

/// std::complex, whose header is too heavy to include everywhere.
template <class T>
concept ComplexNumber = std::is_floating_point_v<typename T::value_type> && requires(T z) {
  z.real();
  z.imag();
};

/// The dtype of a C++ arithmetic or complex type.
template <class T>
constexpr DType dtype_of() {
  static_assert(ComplexNumber<T> ? sizeof(T) <= 16 : std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if (ComplexNumber<T>) return sizeof(T) == 8 ? DType::c64 : DType::c128;
  constexpr bool has_sign = std::is_signed_v<T>;
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::f32 : DType::f64;
  if (sizeof(T) == 1) return has_sign ? DType::i8 : DType::u8;
  if (sizeof(T) == 2) return has_sign ? DType::i16 : DType::u16;
  if (sizeof(T) == 4) return has_sign ? DType::i32 : DType::u32;
  return has_sign ? DType::i64 : DType::u64;
}

}  // namespace weft
