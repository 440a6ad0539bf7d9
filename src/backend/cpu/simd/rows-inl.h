// The primitives over single arrays. primitives.h says what each computes.
#if defined(WEFT_SIMD_ROWS) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_ROWS
#undef WEFT_SIMD_ROWS
#else
#define WEFT_SIMD_ROWS
#endif

#include "backend/cpu/formulas/exponential-inl.h"
#include "backend/cpu/prefetch.h"
#include "backend/cpu/simd/vectors-inl.h"
#include "core/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

// Sums the terms that add_terms(i, count, sum) adds for each vector. Four sums hide the latency of
// an addition, and moving them to f64 now and then keeps a long row accurate.
template <class AddTerms>
HWY_INLINE float accumulate(int64_t n, const AddTerms& add_terms) {
  constexpr int64_t span = 128 * lanes;
  double total = 0;
  for (int64_t start = 0; start < n; start += span) {
    const int64_t end = std::min(n, start + span);
    Vector s0 = splat(0), s1 = s0, s2 = s0, s3 = s0;
    int64_t i = start;
    for (; i + 4 * lanes <= end; i += 4 * lanes) {
      s0 = add_terms(i, Whole{}, s0);
      s1 = add_terms(i + lanes, Whole{}, s1);
      s2 = add_terms(i + 2 * lanes, Whole{}, s2);
      s3 = add_terms(i + 3 * lanes, Whole{}, s3);
    }
    for_each_vector(end - i, [&](int64_t j, auto count)
                                 WEFT_INLINE_LAMBDA { s0 = add_terms(i + j, count, s0); });
    total += sum_of_lanes(hn::Add(hn::Add(s0, s1), hn::Add(s2, s3)));
  }
  return static_cast<float>(total);
}

inline float sum(const float* x, int64_t n) {
  return accumulate(n, [=](int64_t i, auto count, Vector total)
                           WEFT_INLINE_LAMBDA { return hn::Add(read(x + i, count), total); });
}

inline float dot(const float* x, const float* y, int64_t n) {
  return accumulate(n, [=](int64_t i, auto count, Vector total) WEFT_INLINE_LAMBDA {
    return hn::MulAdd(read(x + i, count), read(y + i, count), total);
  });
}

inline float exp_sum(const float* x, float shift, float* out, int64_t n) {
  return accumulate(n, [=](int64_t i, auto count, Vector total) WEFT_INLINE_LAMBDA {
    const Vector e = formulas::normal_range_exp<float>(hn::Add(read(x + i, count), splat(shift))).v;
    write(e, out + i, count);
    return hn::Add(first_lanes(e, count, splat(0)), total);
  });
}

inline float largest(const float* x, int64_t n) {
  const Vector first = splat(x[0]);
  Vector best = first;
  Vector other = first;  // the two take turns, to hide the latency
  Mask any_nan = hn::IsNaN(first);
  for_each_vector(n, [&](int64_t i, auto count) WEFT_INLINE_LAMBDA {
    const Vector v = first_lanes(read(x + i, count), count, first);
    any_nan = hn::Or(any_nan, hn::IsNaN(v));
    const Vector updated = hn::Max(other, v);
    other = best;
    best = updated;
  });
  if (!hn::AllFalse(floats, any_nan)) return std::numeric_limits<float>::quiet_NaN();
  return hn::GetLane(hn::MaxOfLanes(floats, hn::Max(best, other)));
}

// These two store whole vectors only, since a load waits long for a masked store to its place.
HWY_INLINE void zero_from(float* x, int64_t n, int64_t end) {
  for (int64_t i = round_up(n, lanes); i < end; i += lanes) write(splat(0), x + i);
}

template <class Count>
HWY_INLINE Vector exponentiate_vector(float* x, float shift, Count count) {
  const Vector e = formulas::normal_range_exp<float>(hn::Add(read(x), splat(shift))).v;
  const Vector kept = first_lanes(e, count, splat(0));
  write(kept, x);
  return kept;
}

inline Exponentials<float> exponentiate_padded(float* x, int64_t n, int64_t end) {
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  const float highest = n > 0 ? largest(x, n) : lowest;
  const float peak = highest == lowest ? 0 : highest;
  const float total = accumulate(n, [=](int64_t i, auto count, Vector sum) WEFT_INLINE_LAMBDA {
    return hn::Add(exponentiate_vector(x + i, -peak, count), sum);
  });
  zero_from(x, n, end);
  return {peak, total == 0 ? 1 : total};
}

inline void softmax_gradient(float* p, float shift, float* d, int64_t n, int64_t end) {
  const float mean = accumulate(n, [=](int64_t i, auto count, Vector sum) WEFT_INLINE_LAMBDA {
    return hn::MulAdd(exponentiate_vector(p + i, shift, count),
                      first_lanes(read(d + i), count, splat(0)), sum);
  });
  for_each_vector(n, [=](int64_t i, auto count) WEFT_INLINE_LAMBDA {
    const Vector slope = hn::Mul(hn::Sub(read(d + i), splat(mean)), read(p + i));
    write(first_lanes(slope, count, splat(0)), d + i);
  });
  zero_from(p, n, end);
  zero_from(d, n, end);
}

inline void shift_scale(const float* x, float shift, float scale, float* out, int64_t n) {
  for_each_vector(n, [=](int64_t i, auto count) WEFT_INLINE_LAMBDA {
    write(hn::Mul(hn::Add(read(x + i, count), splat(shift)), splat(scale)), out + i, count);
  });
}

inline void scale_add(const float* x, float scale, const float* y, float* out, int64_t n) {
  for_each_vector(n, [=](int64_t i, auto count) WEFT_INLINE_LAMBDA {
    write(hn::MulAdd(read(x + i, count), splat(scale), read(y + i, count)), out + i, count);
  });
}

inline void normalise(const NormRows<float>& rows) {
  const NormRows<float> p = rows;  // a copy, which no store can change
  const auto size = static_cast<float>(p.n);
  float means[most_norm_rows] = {};
  for (int64_t r = 0; p.centred && r < p.rows; ++r) {
    means[r] = sum(p.x + r * p.x_row_stride, p.n) / size;
  }
  // Centring first keeps the variance exact where the mean is large.
  for (int64_t r = 0; r < p.rows; ++r) {
    const float* const x = p.x + r * p.x_row_stride;
    const float* const out = p.out + r * p.out_row_stride;
    const Vector mean = splat(means[r]);
    p.scales[r] = accumulate(p.n, [=](int64_t i, auto count, Vector total) WEFT_INLINE_LAMBDA {
      prefetch(out + i, 0);
      const Vector centred = first_lanes(hn::Sub(read(x + i, count), mean), count, splat(0));
      return hn::MulAdd(centred, centred, total);
    });
  }
  for (int64_t r = 0; r < p.rows; ++r) p.scales[r] = 1 / std::sqrt(p.scales[r] / size + p.epsilon);
  for (int64_t r = 0; r < p.rows; ++r) {
    const float* const x = p.x + r * p.x_row_stride;
    float* const out = p.out + r * p.out_row_stride;
    const Vector mean = splat(means[r]);
    const Vector scale = splat(p.scales[r]);
    for_each_vector(p.n, [&](int64_t i, auto count) WEFT_INLINE_LAMBDA {
      prefetch(x + i, p.rows * p.x_row_stride * int64_t{sizeof(float)});
      Vector y = hn::Mul(hn::Sub(read(x + i, count), mean), scale);
      if (p.gain != nullptr) y = hn::Mul(y, read(p.gain + i, count));
      if (p.bias != nullptr) y = hn::Add(y, read(p.bias + i, count));
      write(y, out + i, count);
    });
  }
}

inline void adamw(const AdamWFactors<float>& factors, float* p, const float* g, float* m, float* v,
                  int64_t n) {
  for_each_vector(n, [=, f = factors](int64_t i, auto count) WEFT_INLINE_LAMBDA {
    const Vector gradient = hn::Mul(read(g + i, count), splat(f.gradient_factor));
    const Vector old_m = read(m + i, count);
    const Vector new_m = hn::MulAdd(splat(f.one_minus_beta1), hn::Sub(gradient, old_m), old_m);
    const Vector new_v = hn::MulAdd(hn::Mul(splat(f.one_minus_beta2), gradient), gradient,
                                    hn::Mul(splat(f.beta2), read(v + i, count)));
    const Vector root = hn::MulAdd(hn::Sqrt(new_v), splat(f.root_correction), splat(f.epsilon));
    const Vector decayed = hn::Mul(read(p + i, count), splat(f.decay));
    write(new_m, m + i, count);
    write(new_v, v + i, count);
    write(hn::NegMulAdd(splat(f.step_size), hn::Div(new_m, root), decayed), p + i, count);
  });
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
