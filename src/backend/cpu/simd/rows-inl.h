// The primitives over single arrays. primitives.h says what each computes.
#if defined(WEFT_SIMD_ROWS) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_ROWS
#undef WEFT_SIMD_ROWS
#else
#define WEFT_SIMD_ROWS
#endif

#include "backend/cpu/formulas/exponential-inl.h"
#include "backend/cpu/simd/vectors-inl.h"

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
