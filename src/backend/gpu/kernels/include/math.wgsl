// The scalar functions that most kernels need, for the type T; math/ has more. None overflows on the
// way to a finite result, as some GPUs' built-ins do.

#if T == "f32"
#include "include/math/exponential.wgsl"

fn logistic(x: f32) -> f32 {
  let small = exp(-abs(x));
  return select(small, 1.0, x >= 0.0) / (1.0 + small);
}

fn precise_tanh(x: f32) -> f32 {
  let exponent = -2.0 * abs(x);
  let e = select(exp(exponent) - 1.0, small_expm1(exponent), exponent > -0.5);
  return with_sign_of(e / (e + 2.0), x);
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
#else
#include "include/math/integer.wgsl" SUFFIX=""
#end
