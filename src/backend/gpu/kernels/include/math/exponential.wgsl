// Exponentials and logarithms with small relative errors. The built-in exp loses accuracy as its
// argument grows, and the built-in log has only a small absolute error.

#include "include/math/bits.wgsl"

// x * 2^n, for a whole n of size up to 250.
fn scaled_by_two_to(x: f32, n: f32) -> f32 {
  let half = i32(n) >> 1u;
  return x * bitcast<f32>((half + 127) << 23u) * bitcast<f32>((i32(n) - half + 127) << 23u);
}

// exp(x) * 2^shift.
fn shifted_exp(x: f32, shift: f32) -> f32 {
  let bounded = clamp(x, -105.0, 90.0);
  let n = round(bounded * log2_e);
  // ln 2 in two parts, the first so short that its product with n is exact.
  let rest = fma(n, 2.12194440e-4, fma(n, -0.693359375, bounded));
  return nan_if(is_nan(x), scaled_by_two_to(exp(rest), n + shift));
}

fn precise_exp(x: f32) -> f32 {
  return shifted_exp(x, 0.0);
}

fn precise_exp2(x: f32) -> f32 {
  let bounded = clamp(x, -160.0, 130.0);
  let n = round(bounded);
  return nan_if(is_nan(x), scaled_by_two_to(exp2(bounded - n), n));
}

fn small_expm1(x: f32) -> f32 {
  var series = 1.0;
  #for i in 0..7
  series = 1.0 + series * x * (1.0 / ${8 - i}.0);
  #end
  return x * series;
}

fn expm1(x: f32) -> f32 {
  return select(precise_exp(x) - 1.0, small_expm1(x), abs(x) < 0.5);
}

// (f, n), where |x| = (1 + f) * 2^n and 1 + f is from √½ to √2.
fn split_near_one(x: f32) -> vec2f {
  let bits = unbounded_bits(x) - 0x3F3504F3;
  return vec2(bitcast<f32>((bits & 0x7FFFFF) + 0x3F3504F3) - 1.0, f32(bits >> 23u));
}

// (2 atanh(s) - 2s) / s, for |s| up to 0.172.
fn atanh_excess(s: f32) -> f32 {
  let z = s * s;
  return z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * (2.0 / 9.0))));
}

// The logarithm of x from its `parts`. The base's logarithm of e is `of_e`; that of 2 is the sum
// of `of_two`.
fn logarithm_of_parts(x: f32, parts: vec2f, of_e: f32, of_two: vec2f) -> f32 {
  let s = parts.x / (2.0 + parts.x);
  let near_one = fma(s, atanh_excess(s) - parts.x, parts.x);
  let result = fma(parts.y, of_two.x, fma(parts.y, of_two.y, near_one * of_e));
  let special = select(nan_if(has_sign_bit(x), x), minus_infinity(), size_bits(x) == 0u);
  return select(special, result, bitcast<u32>(x) - 1u < 0x7F7FFFFFu);
}

const ln2_in_parts = vec2f(0.693359375, -2.12194440e-4);

fn precise_log(x: f32) -> f32 {
  return logarithm_of_parts(x, split_near_one(x), 1.0, ln2_in_parts);
}

fn precise_log2(x: f32) -> f32 {
  return logarithm_of_parts(x, split_near_one(x), log2_e, vec2(1.0, 0.0));
}

fn precise_log10(x: f32) -> f32 {
  return logarithm_of_parts(x, split_near_one(x), 0.4342944819, vec2(0.301025390625, 4.60503898e-6));
}

fn log1p(x: f32) -> f32 {
  let parts = select(split_near_one(1.0 + x), vec2(x, 0.0), x > -0.29 && x < 0.41);
  return select(logarithm_of_parts(1.0 + x, parts, 1.0, ln2_in_parts), x, size_bits(x) == 0u);
}
