// Powers and roots.

#include "include/math/exponential.wgsl"

// 2^(y log2 |x|), with the exponent in two parts, since exp2 magnifies its error.
fn power_of_size(x: f32, y: f32) -> f32 {
  let parts = split_near_one(x);
  let f = parts.x;
  let reciprocal = 1.0 / (2.0 + f);
  let s = leading_bits(f * reciprocal);
  let s_low = fma(-s, f - leading_bits(f), fma(-s, leading_bits(f), fma(s, -2.0, f))) * reciprocal;
  let tail = fma(s + s_low, atanh_excess(s + s_low), 2.0 * s_low);
  let large = s * (2.0 * 1.4423828125);
  let small = fma(s, 2.0 * 3.122283890e-4, tail * log2_e);
  let high = leading_bits(parts.y + large + small);
  let low = (parts.y - high) + large + small;

  let bounded = clamp(y, -1e12, 1e12);
  let product = leading_bits(bounded) * high;
  let product_low = fma(bounded - leading_bits(bounded), high, bounded * low);
  let n = round(product + product_low);
  let rest = clamp((product - n) + product_low, -1.0, 1.0);
  return scaled_by_two_to(exp2(rest), clamp(n, -200.0, 200.0));
}

fn power(base: f32, exponent: f32) -> f32 {
  if size_bits(exponent) == 0u || bitcast<u32>(base) == 0x3F800000u { return 1.0; }
  if is_nan(base) || is_nan(exponent) { return nan_if(true, base); }
  let whole = floor(exponent) == exponent;
  if whole && exponent > 0.0 && exponent < 16.0 {  // quicker, and exact where the result can be
    var result = 1.0;
    var square = base;
    #for bit in 0..4
    result = select(result, result * square, (u32(exponent) & ${1 << bit}u) != 0u);
    square *= square;
    #end
    return result;
  }
  let extreme = size_bits(base) == 0u || is_infinite(base);
  let limit = select(0.0, -minus_infinity(), is_infinite(base) == (exponent > 0.0));
  let size = select(power_of_size(base, exponent), limit, extreme);
  let odd = whole && floor(0.5 * exponent) < 0.5 * exponent;
  return nan_if(has_sign_bit(base) && !extreme && !whole, select(size, with_sign_of(size, base), odd));
}

fn cube_root(x: f32) -> f32 {
  let y = exp2(log2(abs(x)) * (1.0 / 3.0));
  let refined = fma(abs(x) / (y * y) - y, 1.0 / 3.0, y);  // a step of Newton's method
  return select(x, with_sign_of(refined, x), is_finite(x) && size_bits(x) >= 0x800000u);
}

fn hypotenuse(x: f32, y: f32) -> f32 {
  let high = max(abs(x), abs(y));
  let scales = select(select(vec2(1.0), vec2(0x1p90f, 0x1p-90f), high < 1e-12),
                      vec2(0x1p-70f, 0x1p70f), high > 1e18);
  let sides = vec2(x, y) * scales.x;
  let size = sqrt(dot(sides, sides)) * scales.y;
  return select(size, -minus_infinity(), is_infinite(x) || is_infinite(y));
}
