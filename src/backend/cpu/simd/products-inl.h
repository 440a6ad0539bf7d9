// The primitives over matrices. primitives.h says what each computes.
#if defined(WEFT_SIMD_PRODUCTS) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_PRODUCTS
#undef WEFT_SIMD_PRODUCTS
#else
#define WEFT_SIMD_PRODUCTS
#endif

#include <hwy/cache_control.h>

#include "backend/cpu/prefetch.h"
#include "backend/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

// Calls body(std::integral_constant<int, count>()), for a count from 1 to `most`.
template <int most, class Body>
HWY_INLINE void with_constant(int64_t count, const Body& body) {
  if constexpr (most > 1) {
    if (count < most) return with_constant<most - 1>(count, body);
  }
  body(std::integral_constant<int, most>());
}

// Calls body(0) to body(count - 1) with no loop, so that arrays of vectors stay in registers.
template <int count, class Body>
HWY_INLINE void unrolled(const Body& body) {
  if constexpr (count > 0) {
    unrolled<count - 1>(body);
    body(count - 1);
  }
}

// The sums fill three quarters of the registers, and a row of b most of the rest.
inline constexpr int tile_vectors = registers / 8;

template <int rows, int vectors>
HWY_NOINLINE void multiply_tile(const Product<float>& p, int64_t top, int64_t left) {
  const int64_t a_row_stride = p.a_row_stride;
  const int64_t a_step = p.a_column_stride;
  const int64_t b_step = p.b_row_stride;
  const float* a = p.a + top * a_row_stride;
  const float* b = p.b_column(left);
  Sweep sweep{reinterpret_cast<uintptr_t>(a), 0};
  if (p.ahead != nullptr) p.ahead->take(p.k, sweep);
  Vector sums[rows * vectors];
  unrolled<rows * vectors>([&](int at) WEFT_INLINE_LAMBDA { sums[at] = splat(0); });
  for (int64_t k = p.k; k > 0; --k, a += a_step, b += b_step, sweep.address += sweep.step) {
    prefetch(sweep.address);
    Vector b_row[vectors];
    unrolled<vectors>([&](int j) WEFT_INLINE_LAMBDA { b_row[j] = read(b + j * lanes); });
    unrolled<rows>([&](int i) WEFT_INLINE_LAMBDA {
      const Vector factor = splat(a[i * a_row_stride]);
      unrolled<vectors>([&](int j) WEFT_INLINE_LAMBDA {
        sums[i * vectors + j] = hn::MulAdd(factor, b_row[j], sums[i * vectors + j]);
      });
    });
  }
  const auto place = [&](int at, int64_t row_stride) WEFT_INLINE_LAMBDA {
    return (top + at / vectors) * row_stride + left + at % vectors * lanes;
  };
  for (const Addend<float> addend : p.addends) {
    unrolled<rows * vectors>([&](int at) WEFT_INLINE_LAMBDA {
      sums[at] = hn::Add(sums[at], read(addend.data + place(at, addend.row_stride)));
    });
  }
  float* const c = p.c;
  const int64_t c_row_stride = p.c_row_stride;
  unrolled<rows * vectors>(
      [&](int at) WEFT_INLINE_LAMBDA { write(sums[at], c + place(at, c_row_stride)); });
}

inline void multiply(const Product<float>& p) {
  for (int64_t left = 0; left < p.n; left += tile_vectors * lanes) {
    with_constant<tile_vectors>(
        (p.n - left + lanes - 1) / lanes, [&](auto vectors) WEFT_INLINE_LAMBDA {
          for (int64_t top = 0; top < p.m; top += register_rows) {
            with_constant<register_rows>(p.m - top, [&](auto rows) WEFT_INLINE_LAMBDA {
              multiply_tile<decltype(rows)::value, decltype(vectors)::value>(p, top, left);
            });
          }
        });
  }
}

// Rows of w that are read side by side, and so share each load of a.
inline constexpr int streams = 4;

template <class Form, int rows>
HWY_NOINLINE void dot_tile(const StreamedProduct<float>& p, int64_t top, int64_t first) {
  using Stored = typename Form::Stored;
  const int64_t used = std::min<int64_t>(streams, p.w_rows - first);
  const Stored* w[streams];
  unrolled<streams>([&](int j) WEFT_INLINE_LAMBDA {
    w[j] = p.w.first_row.as<Stored>() + (first + std::min<int64_t>(j, used - 1)) * p.w.row_stride;
  });
  // Rows are too short for the hardware to learn their streams in time.
  const int64_t ahead = streams * p.w.row_stride * (p.w_columns < 256 ? 4 : 1);
  const float* const a = p.a + top * p.a_row_stride;
  Vector sums[rows * streams];
  unrolled<rows * streams>([&](int at) WEFT_INLINE_LAMBDA { sums[at] = splat(0); });
  for_each_vector(p.w_columns, [&](int64_t k, auto count) WEFT_INLINE_LAMBDA {
    unrolled<streams>([&](int j) WEFT_INLINE_LAMBDA {
      hwy::Prefetch(w[j] + k + ahead);
      const Vector weights = read<Form>(w[j] + k, count);
      unrolled<rows>([&](int i) WEFT_INLINE_LAMBDA {
        Vector& total = sums[i * streams + j];
        total = hn::MulAdd(read(a + i * p.a_row_stride + k, count), weights, total);
      });
    });
  });
  unrolled<rows * streams>([&](int at) WEFT_INLINE_LAMBDA {
    if (at % streams >= used) return;
    p.c[(top + at / streams) * p.c_row_stride + first + at % streams] = sum_of_lanes(sums[at]);
  });
}

inline void dot_rows(const StreamedProduct<float>& p) {
  constexpr int most_rows = registers / 8;
  visit_form(p.w.first_row, [&]<class Form>(Form) WEFT_INLINE_LAMBDA {
    for (int64_t first = 0; first < p.w_rows; first += streams) {
      for (int64_t top = 0; top < p.m; top += most_rows) {
        with_constant<most_rows>(p.m - top, [&](auto rows) WEFT_INLINE_LAMBDA {
          dot_tile<Form, decltype(rows)::value>(p, top, first);
        });
      }
    }
  });
}

// c += a · w, for `vectors` vectors of c.
template <class Form, int vectors, class Count>
HWY_INLINE void add_weighted_tile(const float* a, const typename Form::Stored* w, int64_t stride,
                                  int64_t depth, float* c, Count count) {
  Vector sums[vectors];
  unrolled<vectors>([&](int j) WEFT_INLINE_LAMBDA { sums[j] = splat(0); });
  for (int64_t k = 0; k < depth; ++k, w += stride) {
    unrolled<vectors>([&](int j) WEFT_INLINE_LAMBDA {
      hwy::Prefetch(w + depth * stride + j * lanes);
      sums[j] = hn::MulAdd(splat(a[k]), read<Form>(w + j * lanes, count), sums[j]);
    });
  }
  unrolled<vectors>([&](int j) WEFT_INLINE_LAMBDA {
    write(hn::Add(read(c + j * lanes, count), sums[j]), c + j * lanes, count);
  });
}

inline void add_weighted_rows(const StreamedProduct<float>& p) {
  constexpr int64_t band = 16;  // rows of w that stay in cache for every row of a
  constexpr int vectors = 4;
  visit_form(p.w.first_row, [&]<class Form>(Form) WEFT_INLINE_LAMBDA {
    for (int64_t first = 0; first < p.w_rows; first += band) {
      const int64_t depth = std::min(band, p.w_rows - first);
      const auto* const w = p.w.row(first).template as<typename Form::Stored>();
      for (int64_t i = 0; i < p.m; ++i) {
        const float* const a = p.a + i * p.a_row_stride + first;
        float* const c = p.c + i * p.c_row_stride;
        int64_t j = 0;
        for (; j + vectors * lanes <= p.w_columns; j += vectors * lanes) {
          add_weighted_tile<Form, vectors>(a, w + j, p.w.row_stride, depth, c + j, Whole{});
        }
        for_each_vector(p.w_columns - j, [&](int64_t at, auto count) WEFT_INLINE_LAMBDA {
          add_weighted_tile<Form, 1>(a, w + j + at, p.w.row_stride, depth, c + j + at, count);
        });
      }
    }
  });
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
