// Arithmetic on a Number, which is COMPLEX or real.

const least_normal_bits = 0x00800000u;
const infinity_bits = 0x7F800000u;

// Magnitudes order as their bits do, with NaN on top.
fn magnitude_bits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7FFFFFFFu; }

#if COMPLEX
alias Number = vec2f;
fn from_real(x: f32) -> Number { return vec2(x, 0.0); }
fn parts(x: Number) -> vec2f { return x; }
fn from_parts(x: vec2f) -> Number { return x; }
fn conjugate(x: Number) -> Number { return vec2(x.x, -x.y); }
fn times(a: Number, b: Number) -> Number { return a.x * b + a.y * vec2(-b.y, b.x); }
fn squared(x: Number) -> f32 { return dot(x, x); }
fn larger_bits(x: Number) -> u32 { return max(magnitude_bits(x.x), magnitude_bits(x.y)); }
#else
alias Number = f32;
fn from_real(x: f32) -> Number { return x; }
fn parts(x: Number) -> vec2f { return vec2(x, 0.0); }
fn from_parts(x: vec2f) -> Number { return x.x; }
fn conjugate(x: Number) -> Number { return x; }
fn times(a: Number, b: Number) -> Number { return a * b; }
fn squared(x: Number) -> f32 { return x * x; }
fn larger_bits(x: Number) -> u32 { return magnitude_bits(x); }
#end

// The power of two that brings a magnitude to between 1/2 and 1, as far as normal numbers can.
fn unit_exponent(bits: u32) -> i32 { return max(126 - i32(bits >> 23u), -126); }
fn power_of_two(exponent: i32) -> f32 { return bitcast<f32>(u32(exponent + 127) << 23u); }
fn unit_scale(bits: u32) -> f32 { return power_of_two(unit_exponent(bits)); }

// A GPU's division and square root may be off by two units. One step of Newton's method makes them
// exact wherever the result is representable.
fn quotient(a: Number, b: f32) -> Number {
  let rough = a / b;
  return fma(fma(-rough, Number(b), a), Number(1.0 / b), rough);
}

fn root(x: f32) -> f32 {
  let rough = sqrt(x);
  return fma(fma(-rough, rough, x), 0.5 / max(rough, 1e-30), rough);
}

// a / b, for b of any size.
fn over(a: Number, b: Number) -> Number {
  let scale = unit_scale(larger_bits(b));
#if COMPLEX
  let ratio = quotient(times(a * scale, conjugate(b * scale)), squared(b * scale));
  return select(ratio, vec2(1.0, 0.0), all(a == b) && larger_bits(b) != 0u);
#else
  return quotient(a * scale, b * scale);
#end
}

fn length_of(x: vec2f) -> f32 {
  let exponent = unit_exponent(max(magnitude_bits(x.x), magnitude_bits(x.y)));
  let scaled = x * power_of_two(exponent);
  return root(dot(scaled, scaled)) * power_of_two(-exponent);
}
