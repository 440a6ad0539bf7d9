// Division with remainders, comparisons and the parts of an f32. integer.wgsl has their kin.

#include "include/math/bits.wgsl"

fn negated(x: f32) -> f32 {
  return -x;
}

fn larger(x: f32, y: f32) -> f32 {
  return nan_if(is_nan(x) || is_nan(y), max(x, y));
}

fn smaller(x: f32, y: f32) -> f32 {
  return nan_if(is_nan(x) || is_nan(y), min(x, y));
}

fn is_finite_nonzero(x: f32) -> bool {
  return size_bits(x) - 1u < 0x7F7FFFFFu;
}

fn significand_of(x: f32) -> u32 {
  return u32(unbounded_bits(x) & 0x7FFFFF) | 0x800000u;
}

fn binary_fraction(x: f32) -> f32 {
  let size = bitcast<f32>(significand_of(x) + 0x3E800000u);
  return select(x, with_sign_of(size, x), is_finite_nonzero(x));
}

fn binary_exponent(x: f32) -> f32 {
  return select(0.0, f32((unbounded_bits(x) >> 23u) - 126), is_finite_nonzero(x));
}

fn times_two_to(x: f32, exponent: f32) -> f32 {
  let field = (unbounded_bits(x) >> 23u) + i32(clamp(exponent, -400.0, 400.0));
  let significand = significand_of(x);
  let normal = min((u32(clamp(field, 1, 255) - 1) << 23u) + significand, 0x7F800000u);
  let shift = u32(clamp(1 - field, 1, 25));
  let subnormal = (significand + (1u << (shift - 1u)) - 1u + ((significand >> shift) & 1u)) >> shift;
  let size = bitcast<f32>(select(subnormal, normal, field > 0));
  return select(x, with_sign_of(size, x), is_finite_nonzero(x));
}

// Consecutive numbers have consecutive ranks.
fn rank_of_float(x: f32) -> i32 {
  return select(i32(size_bits(x)), -i32(size_bits(x)), has_sign_bit(x));
}

fn next_after(x: f32, towards: f32) -> f32 {
  let rank = rank_of_float(x) + select(-1, 1, rank_of_float(x) < rank_of_float(towards));
  let next = with_sign_of(bitcast<f32>(abs(rank)), select(x, towards, size_bits(x) == 0u));
  let result = select(next, towards, rank_of_float(x) == rank_of_float(towards));
  return nan_if(is_nan(x) || is_nan(towards), result);
}

// A GPU's division may be two units off in the last place. The remainder mends that.
fn exact_quotient(x: f32, y: f32) -> f32 {
  let q = opaque(x / y);
  let high = vec2(leading_bits(q), leading_bits(y));
  let low = vec2(q, y) - high;
  let rest = fma(-low.x, low.y, fma(-low.x, high.y, fma(-high.x, low.y, opaque(fma(-high.x, high.y, x)))));
  // The low parts of smaller numbers are flushed.
  return select(q, q + rest / y, is_finite_nonzero(rest) && min(abs(x), abs(y)) > 1e-30);
}

// Exact, by long division of the significands.
fn truncated_remainder(x: f32, y: f32) -> f32 {
  if !is_finite(x) || is_nan(y) || size_bits(y) == 0u { return nan_if(true, x); }
  if size_bits(x) < size_bits(y) { return x; }
  let field = unbounded_bits(y) >> 23u;
  var places = (unbounded_bits(x) >> 23u) - field;
  var rest = significand_of(x);
  loop {
    rest = (rest << u32(min(places, 8))) % significand_of(y);
    places -= 8;
    if places <= 0 { break; }
  }
  return with_sign_of(times_two_to(f32(rest), f32(field - 150)), x);
}

// Whether rounding the quotient down, rather than towards zero, changes it.
fn rounds_away(rest: f32, divisor: f32) -> bool {
  return size_bits(rest) != 0u && has_sign_bit(rest) != has_sign_bit(divisor);
}

fn floor_remainder(x: f32, y: f32) -> f32 {
  let rest = truncated_remainder(x, y);
  return with_sign_of(select(rest, rest + y, rounds_away(rest, y)), y);
}

fn floor_quotient(x: f32, y: f32) -> f32 {
  let rest = truncated_remainder(x, y);
  let whole = round(exact_quotient(x - rest, y)) - f32(rounds_away(rest, y));
  let signs = bitcast<f32>(bitcast<u32>(x) ^ bitcast<u32>(y));
  return select(with_sign_of(whole, signs), x / y, size_bits(y) == 0u);
}
