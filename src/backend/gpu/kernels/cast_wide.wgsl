// Casts x, of the dtype FROM, to out, of the dtype TO, as the CPU does. At least one has 64 bits,
// and comes as u32 with one more axis, of the low and the high word.

// ±magnitude · 2^exponent. Words of 64 bits have the low half in x.
struct Number { negative: bool, magnitude: vec2u, exponent: i32, infinite: bool, nan: bool }

fn add64(a: vec2u, b: vec2u) -> vec2u {
  return vec2(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x));
}

fn with_sign64(a: vec2u, negative: bool) -> vec2u {
  return select(a, add64(~a, vec2(1u, 0u)), negative);
}

// To the left, or for a negative count to the right.
fn shift64(a: vec2u, count: i32) -> vec2u {
  let n = u32(abs(count));
  if n == 0u { return a; }
  if n >= 64u { return vec2(0u); }
  if n >= 32u { return select(vec2(a.y >> (n - 32u), 0u), vec2(0u, a.x << (n - 32u)), count > 0); }
  if count > 0 { return vec2(a.x << n, (a.y << n) | (a.x >> (32u - n))); }
  return vec2((a.x >> n) | (a.y << (32u - n)), a.y >> n);
}

fn bit_length(a: vec2u) -> i32 {
  return i32(select(64u - countLeadingZeros(a.y), 32u - countLeadingZeros(a.x), a.y == 0u));
}

fn from_integer(bits: vec2u, is_signed: bool) -> Number {
  let negative = is_signed && bits.y >= 0x80000000u;
  return Number(negative, with_sign64(bits, negative), 0, false, false);
}

// `places` is the length of the stored fraction.
fn from_float(negative: bool, biased: u32, fraction: vec2u, places: i32, bias: i32) -> Number {
  let special = i32(biased) == 2 * bias + 1;
  let whole = fraction | shift64(vec2(u32(biased != 0u), 0u), places);
  let exponent = max(i32(biased), 1) - bias - places;
  return Number(negative, whole, exponent, special, special && any(fraction != vec2(0u)));
}

// The bits without the sign, rounded to the nearest even.
fn to_float(n: Number, places: i32, bias: i32) -> vec2u {
  let exponent = max(bit_length(n.magnitude) - 1 + n.exponent, 1 - bias);
  if n.nan { return shift64(vec2(u32(4 * bias + 3), 0u), places - 1); }
  if bit_length(n.magnitude) == 0 { return vec2(0u); }
  if n.infinite || exponent > bias { return shift64(vec2(u32(2 * bias + 1), 0u), places); }
  let shift = n.exponent + places - exponent;
  let kept = shift64(n.magnitude, shift);
  let lost = select(vec2(0u), shift64(n.magnitude, 64 + shift), shift < 0);
  let up = lost.y >= 0x80000000u && (lost.y > 0x80000000u || lost.x != 0u || (kept.x & 1u) != 0u);
  // The leading bit of `kept` adds one to the exponent.
  return add64(add64(kept, vec2(u32(up), 0u)), shift64(vec2(u32(exponent + bias - 1), 0u), places));
}

// Truncated, and saturating.
fn to_integer(n: Number, width: i32, is_signed: bool) -> vec2u {
  if n.nan || (n.negative && !is_signed) { return vec2(0u); }
  let room = width - i32(is_signed);
  if n.infinite || bit_length(n.magnitude) + n.exponent > room {
    let most = shift64(vec2(0xFFFFFFFFu), room - 64);
    return select(most, ~most, n.negative);
  }
  return with_sign64(shift64(n.magnitude, n.exponent), n.negative);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
#include "include/element_index.wgsl"

#if FROM == "f64" || FROM == "i64" || FROM == "u64"
  let bits = vec2(x_load(x_at(INDEX, 0u)), x_load(x_at(INDEX, 1u)));
#else
  let word = bitcast<u32>(x_load(x_at(INDEX)));
  let bits = vec2(word, select(0u, 0xFFFFFFFFu, FROM_SIGNED == 1 && word >= 0x80000000u));
#end
#if FROM == "f64"
  let n = from_float(bits.y >= 0x80000000u, (bits.y >> 20u) & 0x7FFu, vec2(bits.x, bits.y & 0xFFFFFu), 52, 1023);
#elif FROM_FLOAT
  let n = from_float(word >= 0x80000000u, (word >> 23u) & 0xFFu, vec2(word & 0x7FFFFFu, 0u), 23, 127);
#else
  let n = from_integer(bits, FROM_SIGNED == 1);
#end

#if TO == "bool"
  let result = vec2(u32(bit_length(n.magnitude) > 0), 0u);
#elif TO == "f64"
  let result = to_float(n, 52, 1023) | vec2(0u, u32(n.negative) << 31u);
#elif TO_FLOAT
  let result = to_float(n, 23, 127) | vec2(u32(n.negative) << 31u, 0u);
#elif FROM_FLOAT
  let result = to_integer(n, ${TO == "i64" || TO == "u64" ? 64 : 32}, ${TO == "u32" || TO == "u64" ? "false" : "true"});
#else
  let result = bits;
#end
#if TO == "f64" || TO == "i64" || TO == "u64"
  out_store(out_at(INDEX, 0u), result.x);
  out_store(out_at(INDEX, 1u), result.y);
#else
  out_store(out_at(INDEX), bitcast<out_scalar>(result.x));
#end
}
