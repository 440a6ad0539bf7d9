// The functions that core/formulas.h may call, for the type T. None overflows on the way to a
// finite result, as some GPUs' built-ins do.

#if T == "f32"
// By bits, because compilers assume that no NaN exists.
fn is_nan(x: f32) -> bool {
  return (bitcast<u32>(x) & 0x7FFFFFFFu) > 0x7F800000u;
}

fn is_finite(x: f32) -> bool {
  return (bitcast<u32>(x) & 0x7FFFFFFFu) < 0x7F800000u;
}

fn logistic(x: f32) -> f32 {
  let small = exp(-abs(x));
  return select(small, 1.0, x >= 0.0) / (1.0 + small);
}

fn expm1(x: f32) -> f32 {
  var series = 1.0;
  #for i in 0..7
  series = 1.0 + series * x * (1.0 / ${8 - i}.0);
  #end
  return select(exp(x) - 1.0, x * series, abs(x) < 0.5);
}

// Near 0 this is 2 atanh(x / (2 + x)), as a series.
fn log1p(x: f32) -> f32 {
  let s = x / (2.0 + x);
  var series = 0.0;
  #for i in 0..8
  series = series * s * s + 2.0 / ${15 - 2 * i}.0;
  #end
  return select(log(1.0 + x), s * series, abs(x) < 0.5);
}

fn precise_tanh(x: f32) -> f32 {
  let e = expm1(-2.0 * abs(x));
  return select(-e, e, x < 0.0) / (e + 2.0);
}

// Taylor's series near 0, else Abramowitz and Stegun's 7.1.26.
fn erf(x: f32) -> f32 {
  var series = 0.0;
  #for i in 0..7
  series = 1.0 / ${13 - 2 * i}.0 - series * x * x * (1.0 / ${7 - i}.0);
  #end
  let t = 1.0 / (1.0 + 0.3275911 * abs(x));
  let tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  let size = 1.0 - tail * exp(-x * x);
  return select(select(size, -size, x < 0.0), 1.1283791670955126 * x * series, abs(x) < 0.5);
}

// WGSL's pow is for positive bases alone.
fn power(base: f32, exponent: f32) -> f32 {
  if exponent == 0.0 || (base == 1.0 && !is_nan(base)) { return 1.0; }
  if exponent == 1.0 { return base; }
  if exponent == 2.0 { return base * base; }
  if is_nan(base) || is_nan(exponent) || (base < 0.0 && is_finite(base) && floor(exponent) != exponent) {
    return float_from_bits(0x7FC00000u);
  }
  if base == 0.0 { return select(0.0, -minus_infinity(), exponent < 0.0); }
  let size = select(pow(abs(base), exponent), 1.0, base == -1.0);
  return select(size, -size, base < 0.0 && fract(0.5 * exponent) == 0.5);
}
#else
fn is_nan(x: T) -> bool {
  return false;
}
#end
