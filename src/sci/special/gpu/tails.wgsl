// What the incomplete gamma and beta functions share. Each gives its (lower, upper) tails together,
// and computes the smaller one directly.

#include "special/gpu/error.wgsl"
#include "special/gpu/gamma.wgsl"

// From here on an asymptotic form is as good as a series or a continued fraction.
const large_parameter = 1000.0;

// A continued fraction's terms, where the smaller parameter is this.
fn fraction_depth(parameter: f32) -> f32 {
  return 32.0 + floor(2.0 * sqrt(parameter));
}

// (-log(1 - u) - u - u² / 2) / (u³ / 2), for |u| up to ½.
fn log_remainder(u: f32) -> f32 {
  var series = 0.0;
  for (var k = 22.0; k >= 3.0; k -= 1.0) { series = 2.0 / k + u * series; }
  return series;
}

// m - a - a log(m / a), for m = scale x = a + excess.
fn deviance(a: f32, excess: f32, scale: f32, x: f32) -> f32 {
  if excess > -0.6 * a && excess < 1.5 * a {
    // log(m / a) is 2 atanh(v), whose first term cancels.
    let v = 0.25 * excess / (0.5 * a + 0.25 * excess);
    var series = 0.0;
    #for i in 0..9
    series = v * v * (2.0 / ${19 - 2 * i}.0 + series);
    #end
    return v * (excess - a * series);
  }
  let ratio = opaque(scale * x) / a;
  if ratio > 1e-30 && ratio < 1e30 { return excess - a * precise_log(ratio); }
  return excess - a * (precise_log(scale) - precise_log(a) + precise_log(x));
}

// The saddle-point form of a tail. `exponent` is the deviance, whose double is z² (1 + z skew) at z
// standard deviations from the mean.
fn saddle_tail(exponent: f32, z: f32, skew: f32) -> f32 {
  let s = sqrt(1.0 + z * skew);
  let correction = 0.3989422804 * skew / (s * (1.0 + s));
  return (0.5 * positive_erfcx(sqrt(exponent)) + correction) * precise_exp(-exponent);
}

fn tails_from(tail: f32, is_lower: bool) -> vec2f {
  return select(vec2(1.0 - tail, tail), vec2(tail, 1.0 - tail), is_lower);
}

// Where the lower tail is exp(u) (1 + rest), and may be near 1.
fn tails_near_one(u: f32, rest: f32) -> vec2f {
  let power = precise_exp(u);
  return saturate(vec2(power * (1.0 + rest), -expm1(u) - power * rest));
}
