#include "weft/dtype.h"

#include <algorithm>
#include <iterator>

#include "core/backend.h"
#include "core/fail.h"
#include "core/rounding.h"

namespace weft {
namespace {

enum class Family { boolean, unsigned_integer, signed_integer, floating, complex, quantized };

struct Traits {
  std::string_view name;
  Family family;
  size_t bytes;  // of a block
  int64_t block_size = 1;
};

constexpr Traits traits_table[] = {
    {"bool", Family::boolean, 1},          {"u8", Family::unsigned_integer, 1},
    {"i8", Family::signed_integer, 1},     {"u16", Family::unsigned_integer, 2},
    {"i16", Family::signed_integer, 2},    {"u32", Family::unsigned_integer, 4},
    {"i32", Family::signed_integer, 4},    {"u64", Family::unsigned_integer, 8},
    {"i64", Family::signed_integer, 8},    {"f8_e4m3", Family::floating, 1},
    {"f8_e5m2", Family::floating, 1},      {"f16", Family::floating, 2},
    {"bf16", Family::floating, 2},         {"f32", Family::floating, 4},
    {"f64", Family::floating, 8},          {"q4_0", Family::quantized, 18, 32},
    {"q4_1", Family::quantized, 20, 32},   {"q5_0", Family::quantized, 22, 32},
    {"q5_1", Family::quantized, 24, 32},   {"q8_0", Family::quantized, 34, 32},
    {"q2_k", Family::quantized, 84, 256},  {"q3_k", Family::quantized, 110, 256},
    {"q4_k", Family::quantized, 144, 256}, {"q5_k", Family::quantized, 176, 256},
    {"q6_k", Family::quantized, 210, 256}, {"q8_k", Family::quantized, 292, 256},
    {"iq4_nl", Family::quantized, 18, 32}, {"c64", Family::complex, 8},
    {"c128", Family::complex, 16},
};

const Traits& traits(DType dtype) { return traits_table[static_cast<int>(dtype)]; }

DType signed_integer_of(size_t bytes) {
  if (bytes <= 2) return bytes == 1 ? DType::i8 : DType::i16;
  return bytes == 4 ? DType::i32 : DType::i64;
}

}  // namespace

std::string_view to_string(DType dtype) { return traits(dtype).name; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (size_t i = 0; i < std::size(traits_table); ++i) {
    if (traits_table[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

size_t byte_size(DType dtype, int64_t count) {
  const Traits& type = traits(dtype);
  const int64_t blocks = type.block_size == 1 ? count : ceil_div(count, type.block_size);
  if constexpr (sizeof(size_t) < sizeof blocks) {
    // A little under 4 GiB, so that an allocator can round it up.
    constexpr int64_t most_bytes = (int64_t{1} << 32) - (1 << 20);
    if (blocks > most_bytes || blocks * static_cast<int64_t>(type.bytes) > most_bytes) {
      fail<OutOfMemoryError>(
          "tensor", "{} values of {} pass a 32-bit build's limit of 4 GiB a tensor", count, dtype);
    }
  }
  return type.bytes * blocks;
}

int64_t block_size(DType dtype) { return traits(dtype).block_size; }

bool is_quantized(DType dtype) { return traits(dtype).family == Family::quantized; }

bool is_floating(DType dtype) { return traits(dtype).family == Family::floating; }

bool is_complex(DType dtype) { return traits(dtype).family == Family::complex; }

bool is_integer(DType dtype) {
  const Family family = traits(dtype).family;
  return family == Family::unsigned_integer || family == Family::signed_integer;
}

bool is_signed(DType dtype) { return traits(dtype).family >= Family::signed_integer; }

DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::c64 ? DType::f32 : DType::f64;
}

DType complex_dtype(DType dtype) {
  return real_dtype(dtype) == DType::f64 ? DType::c128 : DType::c64;
}

DType promote(DType a, DType b) {
  if (is_complex(a) || is_complex(b)) return complex_dtype(promote(real_dtype(a), real_dtype(b)));
  if (is_quantized(a)) a = DType::f32;
  if (is_quantized(b)) b = DType::f32;
  if (a == b) return a;
  if (traits(a).family > traits(b).family) std::swap(a, b);
  if (traits(a).family == traits(b).family) {
    // Two floats of one width, such as f16 and bf16, each hold values that the other lacks.
    if (byte_size(a) == byte_size(b)) return DType::f32;
    return byte_size(a) > byte_size(b) ? a : b;
  }
  if (a == DType::boolean || is_floating(b)) return b;
  return signed_integer_of(std::max(2 * byte_size(a), byte_size(b)));
}

DType compute_dtype(DType dtype) {
  if (is_quantized(dtype)) return DType::f32;
  if (byte_size(dtype) >= 4) return dtype;
  return is_floating(dtype) ? DType::f32 : DType::i32;
}

}  // namespace weft
