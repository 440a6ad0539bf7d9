// Trigonometric functions with small relative errors at any argument, which the built-ins lack.

#include "include/math/bits.wgsl"

// An angle as whole quarter turns and a rest of at most π/4.
struct QuarterTurns {
  count: u32,
  rest: f32,
}

// Payne and Hanek's method: only 96 bits of 2/π affect the product's remainder by 4.
fn quarter_turns_of_large(size: f32) -> QuarterTurns {
  var two_over_pi = array(0u, 0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u, 0xF534DDC0u, 0xDB629599u,
                          0x3C439041u, 0xFE5163ABu, 0xDEBBC561u);
  let significand = (bitcast<u32>(size) & 0x7FFFFFu) | 0x800000u;
  let first_bit = (bitcast<u32>(size) >> 23u) - 120u;
  var carry = 0u;
  var product = vec2(0u);  // its leading 64 bits
  for (var digit = 0u; digit < 12u; digit++) {
    let at = first_bit + 88u - 8u * digit;
    let window = (two_over_pi[at / 32u] << (at % 32u)) |
                 ((two_over_pi[at / 32u + 1u] >> 1u) >> (31u - at % 32u));
    carry = (carry >> 8u) + significand * (window >> 24u);
    product = (product >> vec2(8u)) | (vec2(carry, product.x) << vec2(24u));
  }
  let count = (product.x + 0x20000000u) >> 30u;
  let rest = f32(bitcast<i32>(product.x - (count << 30u))) + f32(product.y) * 0x1p-32f;
  return QuarterTurns(count, rest * (0x1p-30f * 1.5707963268));
}

fn quarter_turns_of(size: f32) -> QuarterTurns {
  if size_bits(size) >= 0x45800000u { return quarter_turns_of_large(size); }  // 4096
  let n = round(size * 0.6366197724);
  // π/2 in parts so short that their products with n are exact.
  let nearly = fma(n, -0x1.444p-24f, fma(n, -0x1.fb4p-12f, fma(n, -0x1.92p0f, size)));
  return QuarterTurns(u32(n), fma(n, -2.5633441516e-12, nearly));
}

fn small_sin(x: f32) -> f32 {
  let z = x * x;
  return x + x * z * (-1.0 / 6.0 + z * (1.0 / 120.0 + z * (-1.0 / 5040.0 + z * (1.0 / 362880.0))));
}

fn small_cos(x: f32) -> f32 {
  let z = x * x;
  return 1.0 + z * (-0.5 + z * (1.0 / 24.0 + z * (-1.0 / 720.0 + z * (1.0 / 40320.0))));
}

fn sin_of_turns(count: u32, rest: f32) -> f32 {
  let size = select(small_sin(rest), small_cos(rest), (count & 1u) != 0u);
  return select(size, -size, (count & 2u) != 0u);
}

// f(x) from f(|x|), for an odd and periodic f.
fn odd_periodic(of_size: f32, x: f32) -> f32 {
  return nan_if(!is_finite(x), bitcast<f32>(bitcast<u32>(of_size) ^ (bitcast<u32>(x) & 0x80000000u)));
}

fn precise_sin(x: f32) -> f32 {
  let turns = quarter_turns_of(bitcast<f32>(size_bits(x)));
  return odd_periodic(sin_of_turns(turns.count, turns.rest), x);
}

fn precise_cos(x: f32) -> f32 {
  let turns = quarter_turns_of(bitcast<f32>(size_bits(x)));
  return nan_if(!is_finite(x), sin_of_turns(turns.count + 1u, turns.rest));
}

fn precise_tan(x: f32) -> f32 {
  let turns = quarter_turns_of(bitcast<f32>(size_bits(x)));
  let sides = vec2(small_sin(turns.rest), small_cos(turns.rest));
  let ratio = select(sides, vec2(-sides.y, sides.x), (turns.count & 1u) != 0u);
  return odd_periodic(ratio.x / ratio.y, x);
}

fn normalized_sinc(x: f32) -> f32 {
  let size = min(abs(x), 0x1p24f);  // whole from here on
  let n = round(2.0 * size);
  let sine = sin_of_turns(u32(n), fma(n, -0.5, size) * 3.1415926536);
  return nan_if(!is_finite(x), select(sine / (size * 3.1415926536), 1.0, size < 1e-9));
}

// The angle of (x, y), for finite sizes that a division can take.
fn first_quadrant_angle(y: f32, x: f32) -> f32 {
  let low = min(x, y);
  let high = max(x, y);
  let turned = low > 0.41421356 * high;  // by π/4, for the series to converge
  let t = select(low, low - high, turned) / select(high, low + high, turned);
  var series = 1.0 / 17.0;
  #for i in 0..7
  series = 1.0 / ${15 - 2 * i}.0 - series * (t * t);
  #end
  let angle = fma(-t * (t * t), series, t) + select(0.0, 0.7853981634, turned);
  return select(angle, 1.5707963268 - angle, y > x);
}

fn precise_atan2(y: f32, x: f32) -> f32 {
  var sizes = abs(vec2(y, x));
  sizes *= select(1.0, 0.0625, max(sizes.x, sizes.y) > 1e37);
  let infinite = vec2(is_infinite(y), is_infinite(x));
  sizes = select(sizes, vec2f(infinite), any(infinite));
  let acute = select(first_quadrant_angle(sizes.x, sizes.y), 0.0, sizes.x == 0.0);
  let size = select(acute, 3.1415926536 - acute, has_sign_bit(x));
  return nan_if(is_nan(x) || is_nan(y), with_sign_of(size, y));
}

fn precise_atan(x: f32) -> f32 {
  return nan_if(is_nan(x), with_sign_of(first_quadrant_angle(min(abs(x), 1e30), 1.0), x));
}

fn precise_asin(x: f32) -> f32 {
  let size = first_quadrant_angle(abs(x), sqrt((1.0 - x) * (1.0 + x)));
  return nan_if(size_bits(x) > 0x3F800000u, with_sign_of(size, x));
}

fn precise_acos(x: f32) -> f32 {
  let acute = first_quadrant_angle(sqrt((1.0 - x) * (1.0 + x)), abs(x));
  return nan_if(size_bits(x) > 0x3F800000u, select(acute, 3.1415926536 - acute, x < 0.0));
}
