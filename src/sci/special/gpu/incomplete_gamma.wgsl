#include "special/gpu/tails.wgsl"

// For positive, finite arguments.
fn gamma_tails(a: f32, x: f32) -> vec2f {
  if a < 1.0 && x <= 1.1 {
    var term = 1.0;
    var sum = 0.0;
    for (var k = 1.0; k <= 12.0; k += 1.0) {
      term *= -x / k;
      sum += term / (a + k);
    }
    return tails_near_one(a * precise_log(x) - gammaln1p(a), a * sum);
  }

  let excess = opaque(x - a);
  let exponent = deviance(a, excess, 1.0, x);
  if exponent > 104.0 { return tails_from(0.0, x < a); }
  if a >= large_parameter {
    let skew = log_remainder(-excess / a) * inverseSqrt(a);
    return tails_from(saddle_tail(exponent, abs(excess) * inverseSqrt(a), select(-skew, skew, x < a)), x < a);
  }

  var sum = 0.0;
  if x < a {
    for (var k = 12.0 + floor(6.5 * sqrt(a)); k > 0.0; k -= 1.0) { sum = x / (a + k) * (1.0 + sum); }
    sum += 1.0;
  } else {
    // Legendre's continued fraction, from its far end.
    for (var k = fraction_depth(a); k > 0.0; k -= 1.0) { sum = k * (a - k) / (excess + 2.0 * k + 1.0 + sum); }
    sum = a / (excess + 1.0 + sum);
  }
  return tails_from(opaque(sum * stirling_factor(a)) * precise_exp(-exponent), x < a);
}

fn checked_gamma_tails(a: f32, x: f32) -> vec2f {
  let lower_is_none = x == 0.0 || is_infinite(a);
  let upper_is_none = a == 0.0 || is_infinite(x);
  if a < 0.0 || x < 0.0 || (a == 0.0 && x == 0.0) || (is_infinite(a) && is_infinite(x)) {
    return vec2(not_a_number());
  }
  if lower_is_none || upper_is_none { return tails_from(0.0, lower_is_none); }
  return gamma_tails(a, x);
}

fn gammainc(a: f32, x: f32) -> f32 {
  return checked_gamma_tails(a, x).x;
}

fn gammaincc(a: f32, x: f32) -> f32 {
  return checked_gamma_tails(a, x).y;
}

fn gamma_density(a: f32, x: f32) -> f32 {
  if a <= 0.0 || x < 0.0 { return not_a_number(); }
  if x == 0.0 { return select(f32(a == 1.0), infinity(), a < 1.0); }
  if is_infinite(a) || is_infinite(x) { return 0.0; }
  return a * stirling_factor(a) * precise_exp(-deviance(a, opaque(x - a), 1.0, x) - precise_log(x));
}

#include "special/gpu/quantile.wgsl" NAME="gamma", LIMIT=2139095040

fn checked_gamma_quantile(a: f32, wanted: vec2f) -> f32 {
  if a < 0.0 || any(wanted < vec2(0.0)) { return not_a_number(); }
  let is_inside = all(wanted > vec2(0.0));
  return nan_if(is_inside && (a == 0.0 || is_infinite(a)), gamma_quantile(a, 0.0, wanted));
}

fn gammaincinv(a: f32, lower: f32) -> f32 {
  return checked_gamma_quantile(a, vec2(lower, 1.0 - lower));
}

fn gammainccinv(a: f32, upper: f32) -> f32 {
  return checked_gamma_quantile(a, vec2(1.0 - upper, upper));
}
