#include "backend/cpu/convert.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

#include "backend/cpu/dense_casts.h"
#include "backend/cpu/float8.h"
#include "backend/cpu/primitives.h"
#include "core/half.h"

namespace weft::cpu {
namespace {

template <class To, class From>
To cast(From value) {
  if constexpr (!std::is_floating_point_v<From> || !std::is_integral_v<To>) {
    return static_cast<To>(value);
  } else if constexpr (sizeof(To) < 4) {
    return static_cast<To>(cast<int32_t>(value));
  } else {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return std::isnan(value) ? 0 : static_cast<To>(value);
  }
}

// A codec reads and writes the stored form of one dtype.
template <class Number>
struct NativeCodec {
  using Stored = Number;
  static Number decode(Number stored) { return stored; }
  template <class T>
  static Number encode(T value) {
    return cast<Number>(value);
  }
};

struct BooleanCodec {
  using Stored = uint8_t;
  static bool decode(uint8_t stored) { return stored != 0; }
  template <class T>
  static uint8_t encode(T value) {
    return value != 0;
  }
};

template <class Bits, float (*widen)(Bits), Bits (*narrow)(float)>
struct FloatCodec {
  using Stored = Bits;
  static float decode(Bits stored) { return widen(stored); }
  template <class T>
  static Bits encode(T value) {
    return narrow(static_cast<float>(value));
  }
};

template <class Visit>
void visit_codec(DType dtype, const Visit& visit) {
  // clang-format off
  switch (dtype) {
    case DType::boolean: return visit(BooleanCodec{});
    case DType::u8:      return visit(NativeCodec<uint8_t>{});
    case DType::i8:      return visit(NativeCodec<int8_t>{});
    case DType::u16:     return visit(NativeCodec<uint16_t>{});
    case DType::i16:     return visit(NativeCodec<int16_t>{});
    case DType::u32:     return visit(NativeCodec<uint32_t>{});
    case DType::i32:     return visit(NativeCodec<int32_t>{});
    case DType::u64:     return visit(NativeCodec<uint64_t>{});
    case DType::i64:     return visit(NativeCodec<int64_t>{});
    case DType::f8_e4m3: return visit(FloatCodec<uint8_t, E4M3::decode, E4M3::encode>{});
    case DType::f8_e5m2: return visit(FloatCodec<uint8_t, E5M2::decode, E5M2::encode>{});
    case DType::f16:     return visit(FloatCodec<uint16_t, f16_to_f32, f32_to_f16>{});
    case DType::bf16:    return visit(FloatCodec<uint16_t, bf16_to_f32, f32_to_bf16>{});
    case DType::f32:     return visit(NativeCodec<float>{});
    case DType::f64:     return visit(NativeCodec<double>{});
    case DType::c64:
    case DType::c128:    fail<UnsupportedError>("cpu", "this op does not work on {}, which is complex", dtype);
    default:             fail<UnsupportedError>("cpu", "{} has no separate elements", dtype);
  }
  // clang-format on
}

/// Returns how many of the first elements it has converted.
int64_t cast_vectors(DType from, const void* source, int64_t count, DType to, void* destination) {
  if (count < max_lanes) return 0;
  simd_primitives();  // reads WEFT_CPU_SIMD
  const DenseCast loop = dense_cast(from, to);
  return loop != nullptr ? loop(source, count, destination) : 0;
}

}  // namespace

template <class T>
void load_into(const Line& source, int64_t count, T* values) {
  if (source.is_array_of<T>()) {
    std::memmove(values, source.data, count * sizeof(T));
    return;
  }
  if constexpr (std::is_same_v<T, float>) {
    if (is_streamable(source)) return simd_primitives().widen_rows({source}, 1, count, values, 0);
  }
  if (source.stride == 0 && count > 1) {
    values[0] = load_one<T>(source);
    for (int64_t done = 1; done < count; done *= 2) {
      std::copy_n(values, std::min(done, count - done), values + done);
    }
    return;
  }
  const int64_t done = source.stride == 1
                           ? cast_vectors(source.dtype, source.data, count, dtype_of<T>(), values)
                           : 0;
  visit_codec(source.dtype, [=, stride = source.stride]<class Codec>(Codec) {
    for (int64_t i = done; i < count; ++i) {
      typename Codec::Stored stored;  // a tensor in a mapped file need not be aligned
      std::memcpy(&stored, source.data + i * stride * sizeof stored, sizeof stored);
      values[i] = cast<T>(Codec::decode(stored));
    }
  });
}

template <class T>
void store(const T* values, int64_t count, const Line& destination) {
  if (destination.is_array_of<T>()) {
    if (destination.as<T>() != values) std::memmove(destination.data, values, count * sizeof(T));
    return;
  }
  if constexpr (std::is_same_v<T, float>) {
    if (is_streamable(destination)) return simd_primitives().narrow(values, count, destination);
  }
  const int64_t done = destination.stride == 1 ? cast_vectors(dtype_of<T>(), values, count,
                                                              destination.dtype, destination.data)
                                               : 0;
  visit_codec(destination.dtype, [=, stride = destination.stride]<class Codec>(Codec) {
    auto* const stored = destination.as<typename Codec::Stored>();
    for (int64_t i = done; i < count; ++i) stored[i * stride] = Codec::encode(values[i]);
  });
}

template void load_into(const Line&, int64_t, float*);
template void load_into(const Line&, int64_t, double*);
template void load_into(const Line&, int64_t, int32_t*);
template void load_into(const Line&, int64_t, uint32_t*);
template void load_into(const Line&, int64_t, int64_t*);
template void load_into(const Line&, int64_t, uint64_t*);
template void store(const float*, int64_t, const Line&);
template void store(const double*, int64_t, const Line&);
template void store(const int32_t*, int64_t, const Line&);
template void store(const uint32_t*, int64_t, const Line&);
template void store(const int64_t*, int64_t, const Line&);
template void store(const uint64_t*, int64_t, const Line&);

}  // namespace weft::cpu
