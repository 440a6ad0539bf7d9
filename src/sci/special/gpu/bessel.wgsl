// Bessel functions of orders 0 and 1.

// factor exp(x), which may be finite where the exponential is not.
fn times_exp(factor: f32, x: f32) -> f32 {
  return opaque(factor * precise_exp(min(x, 88.0))) * precise_exp(max(x - 88.0, 0.0));
}

#for n in 0..2
  #define ODD n == 1 ? "x * " : ""
  #define POLE n == 1 ? " / x" : ""

// (J, Y), from x = 2 on. x is reduced before the rest of the phase is added.
fn waves${n}(x: f32) -> vec2f {
  let t = 1.0 / x;
  let turns = quarter_turns_of(x);
  let angle = turns.rest + (t * fitted_phase${n}(t) - 0.25 * pi);
  let more = round(angle * (2.0 / pi));
  let count = turns.count + u32(more + ${4 - n}.0);
  let rest = angle - more * (0.5 * pi);
  let size = fitted_modulus${n}(t) * inverseSqrt(x);
  let values = size * vec2(sin_of_turns(count + 1u, rest), sin_of_turns(count, rest));
  return select(values, vec2(not_a_number()), is_infinite(x));
}

fn j${n}(x: f32) -> f32 {
  if abs(x) < 2.0 { return ODD fitted_j${n}(x * x); }
  return ${n == 1 ? "sign(x) * " : ""}waves${n}(abs(x)).x;
}

fn y${n}(x: f32) -> f32 {
  if size_bits(x) == 0u { return minus_infinity(); }
  if x >= 2.0 { return waves${n}(x).y; }
  return nan_if(has_sign_bit(x), 2.0 / pi * precise_log(x) * ODD fitted_j${n}(x * x) + fitted_y${n}(x * x) POLE);
}

fn far_i${n}e(x: f32) -> f32 {
  return ${n == 1 ? "sign(x) * " : ""}fitted_far_i${n}(1.0 / abs(x)) * inverseSqrt(abs(x));
}

fn i${n}(x: f32) -> f32 {
  if abs(x) < 5.0 { return ODD fitted_i${n}(x * x); }
  return nan_if(is_infinite(x), times_exp(far_i${n}e(x), abs(x)));
}

fn i${n}e(x: f32) -> f32 {
  if abs(x) < 5.0 { return ODD fitted_i${n}(x * x) * precise_exp(-abs(x)); }
  return far_i${n}e(x);
}

fn near_k${n}(x: f32) -> f32 {
  if size_bits(x) == 0u { return infinity(); }
  return nan_if(has_sign_bit(x), fitted_k${n}(x * x) POLE ${n == 1 ? "+" : "-"} precise_log(x) * ODD fitted_i${n}(x * x));
}

fn k${n}e(x: f32) -> f32 {
  if x < 1.0 { return near_k${n}(x) * exp(x); }
  return fitted_far_k${n}(1.0 / x) * inverseSqrt(x);
}

fn k${n}(x: f32) -> f32 {
  if x < 1.0 { return near_k${n}(x); }
  return k${n}e(x) * precise_exp(-x);
}
#end
