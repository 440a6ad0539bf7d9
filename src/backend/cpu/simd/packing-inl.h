// Converting copies to and from f32, and the transpose.
#if defined(WEFT_SIMD_PACKING) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_PACKING
#undef WEFT_SIMD_PACKING
#else
#define WEFT_SIMD_PACKING
#endif

#include <hwy/cache_control.h>

#include "backend/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

inline void narrow(const float* x, int64_t n, const Line& destination) {
  visit_form(destination, [&]<class Form>(Form) WEFT_INLINE_LAMBDA {
    auto* const to = destination.as<typename Form::Stored>();
    for_each_vector(n, [=](int64_t i, auto count)
                           WEFT_INLINE_LAMBDA { write<Form>(read(x + i, count), to + i, count); });
  });
}

inline void widen_rows(const Matrix& source, int64_t rows, int64_t columns, float* out,
                       int64_t out_row_stride) {
  constexpr int64_t ahead = 8;  // rows; they may be too far apart for the hardware to prefetch
  visit_form(source.first_row, [&]<class Form>(Form) WEFT_INLINE_LAMBDA {
    const int64_t stride = source.row_stride;
    const auto* from = source.first_row.as<typename Form::Stored>();
    for (int64_t row = 0; row < rows; ++row, from += stride, out += out_row_stride) {
      for_each_vector(columns, [=](int64_t i, auto count) WEFT_INLINE_LAMBDA {
        hwy::Prefetch(from + ahead * stride + i);
        write(read<Form>(from + i, count), out + i, count);
      });
    }
  });
}

// A transpose widens a strip of one vector's rows and this many columns at a time.
inline constexpr int64_t strip_columns = 256;
inline constexpr int64_t strip_stride = strip_columns + max_lanes;

#if HWY_TARGET == HWY_SCALAR

inline void transpose_strip(const float* strip, int64_t /*rows*/, int64_t columns, float* out,
                            int64_t out_row_stride) {
  for (int64_t j = 0; j < columns; ++j) out[j * out_row_stride] = strip[j];
}

#else

// Four columns from every fourth row of a strip: one row in each 128-bit block.
template <class Tag>
HWY_INLINE hn::Vec<Tag> read_blocks(Tag tag, const float* from) {
  constexpr int64_t count = hn::MaxLanes(Tag());
  if constexpr (count == 4) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, read_blocks(half, from + count / 2 * strip_stride),
                       read_blocks(half, from));
  }
}

// Shuffles within blocks are the cheap ones, so the loads do the moves between blocks.
inline void transpose_strip(const float* strip, int64_t rows, int64_t columns, float* out,
                            int64_t out_row_stride) {
  for (int64_t j = 0; j < columns; j += 4) {
    const Vector r0 = read_blocks(floats, strip + j);
    const Vector r1 = read_blocks(floats, strip + j + strip_stride);
    const Vector r2 = read_blocks(floats, strip + j + 2 * strip_stride);
    const Vector r3 = read_blocks(floats, strip + j + 3 * strip_stride);
    const Vector low02 = hn::InterleaveLower(floats, r0, r2);
    const Vector low13 = hn::InterleaveLower(floats, r1, r3);
    const Vector high02 = hn::InterleaveUpper(floats, r0, r2);
    const Vector high13 = hn::InterleaveUpper(floats, r1, r3);
    const auto put = [&](int64_t column, Vector v) WEFT_INLINE_LAMBDA {
      if (column >= columns) return;
      float* const to = out + column * out_row_stride;
      rows == lanes ? write(v, to) : write(v, to, rows);
    };
    put(j, hn::InterleaveLower(floats, low02, low13));
    put(j + 1, hn::InterleaveUpper(floats, low02, low13));
    put(j + 2, hn::InterleaveLower(floats, high02, high13));
    put(j + 3, hn::InterleaveUpper(floats, high02, high13));
  }
}

#endif

inline void transpose(const Matrix& source, int64_t rows, int64_t columns, float* out,
                      int64_t out_row_stride) {
  HWY_ALIGN float strip[lanes * strip_stride];
  for (int64_t left = 0; left < columns; left += strip_columns) {
    const int64_t width = std::min(strip_columns, columns - left);
    for (int64_t top = 0; top < rows; top += lanes) {
      const int64_t height = std::min(lanes, rows - top);
      widen_rows(source.from(top, left), height, width, strip, strip_stride);
      transpose_strip(strip, height, width, out + left * out_row_stride + top, out_row_stride);
    }
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
