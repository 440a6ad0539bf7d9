// The hyperbolic functions other than tanh, and the inverses.

#include "include/math/exponential.wgsl"

fn precise_sinh(x: f32) -> f32 {
  let half = shifted_exp(abs(x), -1.0);
  let z = x * x;
  let small = x + x * z * (1.0 / 6.0 + z * (1.0 / 120.0 + z * (1.0 / 5040.0 + z * (1.0 / 362880.0))));
  return with_sign_of(select(half - 0.25 / half, small, abs(x) < 1.0), x);
}

fn precise_cosh(x: f32) -> f32 {
  let half = shifted_exp(abs(x), -1.0);
  return half + 0.25 / half;
}

// Far out, both this and acosh are log(2x).
fn precise_asinh(x: f32) -> f32 {
  let far = abs(x) > 1e9;
  let excess = select(abs(x) + x * x / (1.0 + sqrt(1.0 + x * x)), abs(x), far);
  return with_sign_of(log1p(excess) + select(0.0, 0.6931471806, far), x);
}

fn precise_acosh(x: f32) -> f32 {
  let far = x > 1e9;
  let t = x - 1.0;
  let excess = select(t + sqrt(t * (x + 1.0)), x, far);
  return nan_if(x < 1.0, log1p(excess) + select(0.0, 0.6931471806, far));
}

fn precise_atanh(x: f32) -> f32 {
  let size = select(0.5 * log1p(2.0 * abs(x) / (1.0 - abs(x))), minus_infinity(), abs(x) == 1.0);
  return nan_if(size_bits(x) > 0x3F800000u, with_sign_of(size, x));
}
