// The error function's family.

const root_half = 0.7071067811865476;

// factor exp(scale x²), for a scale that is a power of two. The square's leading part is exact.
fn gaussian(factor: f32, scale: f32, x: f32) -> f32 {
  let size = min(abs(x), 20.0);
  let high = leading_bits(size);
  return opaque(factor * exp(scale * (size - high) * (size + high))) * precise_exp(scale * high * high);
}

fn positive_erfcx(x: f32) -> f32 {
  return fitted_erfcx(1.0 - 4.0 / (x + 2.0)) / (x + 0.5);
}

fn erfcx(x: f32) -> f32 {
  let right = positive_erfcx(abs(x));
  return select(right, gaussian(2.0, 1.0, x) - right, x < 0.0);
}

fn erfc(x: f32) -> f32 {
  let tail = gaussian(positive_erfcx(abs(x)), -1.0, x);
  return select(tail, 2.0 - tail, x < 0.0);
}

fn erf(x: f32) -> f32 {
  if abs(x) < 1.0 { return x * fitted_erf(x * x); }
  return with_sign_of(1.0 - erfc(abs(x)), x);
}

fn ndtr(x: f32) -> f32 {
  let tail = gaussian(0.5 * positive_erfcx(abs(x) * root_half), -0.5, x);
  return select(1.0 - tail, tail, x < 0.0);
}

fn log_ndtr(x: f32) -> f32 {
  if x > 0.0 { return log1p(-ndtr(-x)); }
  return precise_log(0.5 * positive_erfcx(-x * root_half)) - opaque(0.5 * x) * x;
}

// The inverse at x, whose distance from ±1 is `tail`.
fn inverse_error(x: f32, tail: f32) -> f32 {
  if abs(x) <= 0.7 { return x * fitted_erfinv(x * x); }
  if size_bits(tail) == 0u { return with_sign_of(infinity(), x); }
  let r = sqrt(-precise_log(tail));
  return nan_if(has_sign_bit(tail), with_sign_of(r * fitted_erfcinv(1.0 / r), x));
}

fn erfinv(x: f32) -> f32 {
  return inverse_error(x, 1.0 - abs(x));
}

fn erfcinv(x: f32) -> f32 {
  return inverse_error(1.0 - x, select(x, 2.0 - x, x > 1.0));
}

fn ndtri(x: f32) -> f32 {
  return inverse_error(2.0 * x - 1.0, 2.0 * select(x, 1.0 - x, x > 0.5)) / root_half;
}
