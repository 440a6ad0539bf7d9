#include "special/gpu/tails.wgsl"

// (sum, its rounding errors so far), with one more term.
fn add_exactly(total: vec2f, term: f32) -> vec2f {
  let sum = opaque(total.x + term);
  let taken = opaque(sum - total.x);
  return vec2(sum, total.y + opaque(opaque(total.x - opaque(sum - taken)) + opaque(term - taken)));
}

fn subtract_product(total: vec2f, a: f32, b: f32) -> vec2f {
  let high = vec2(leading_bits(a), leading_bits(b));
  let low = vec2(opaque(a - high.x), opaque(b - high.y));
  let most = add_exactly(add_exactly(total, -high.x * high.y), -high.x * low.y);
  return add_exactly(add_exactly(most, -low.x * high.y), -low.x * low.y);
}

// a - (a + b) x, which cancels near the mean, where everything depends on it.
fn shortfall(a: f32, b: f32, x: f32) -> f32 {
  let total = subtract_product(subtract_product(vec2(a, 0.0), a, x), b, x);
  return total.x + total.y;
}

// x^a (1 - x)^b / B(a, b) is beta_peak times exp(-beta_deviance).
fn beta_peak(a: f32, b: f32) -> f32 {
  let low = min(a, b);
  let high = max(a, b);
  return low * stirling_factor(low) * opaque(high / (a + b)) * opaque(stirling_factor(high) / stirling_factor(a + b));
}

fn beta_deviance(a: f32, b: f32, x: f32, short: f32) -> f32 {
  return deviance(a, -short, a + b, x) + deviance(b, short, a + b, 1.0 - x);
}

// The power series, for a below 1, x up to ½ and b x up to 1.1.
fn small_beta_tails(a: f32, b: f32, x: f32) -> vec2f {
  var term = 1.0;
  var sum = 0.0;
  for (var k = 1.0; k <= 24.0; k += 1.0) {
    term *= opaque((k - b) * x) / k;
    sum += term / (a + k);
  }
  // log(x^a Γ(a + b) / (Γ(1 + a) Γ(b))), with errors in proportion to a: b rises to Stirling's range.
  var w = b;
  var u = -gammaln1p(a);
  for (var i = 0; i < 10 && w < 10.0; i++) {
    u -= log1p(a / w);
    w += 1.0;
  }
  let r = vec2(1.0 / w, 1.0 / (w + a));
  let remainders = r.x * r.y * ((dot(r, r) + r.x * r.y) / 360.0 - 1.0 / 12.0);
  let ratio = a * r.x;
  let growth = select(log1p(ratio) / ratio, 1.0, ratio < 1e-9) * ((w + a - 0.5) * r.x) - 1.0;
  return tails_near_one(u + a * (precise_log(x * w) + growth + remainders), a * sum);
}

// The even part of the usual continued fraction, from its far end, for x below the mean.
fn beta_fraction(a: f32, b: f32, x: f32, short: f32) -> f32 {
  var tail = 0.0;
  for (var m = fraction_depth(min(a, b)); m > 0.0; m -= 1.0) {
    let before = a + opaque(2.0 * m - 1.0);
    let inner = m * opaque((b - m) * x / before);
    let numerator = inner * opaque((a + opaque(m - 1.0)) / before) * ((a + b + opaque(m - 1.0)) * x);
    tail = numerator / (m + inner + opaque((a + m) / (before + 2.0)) * (short + 1.0 + m * (2.0 - x)) + tail);
  }
  return opaque(a / (a + 1.0)) * (short + 1.0) + tail;
}

// For positive, finite a and b, and x between 0 and 1.
fn beta_tails(a: f32, b: f32, x: f32) -> vec2f {
  let near_zero = x <= 0.5;
  let corner = select(vec3(b, a, 1.0 - x), vec3(a, b, x), near_zero);
  if corner.x < 1.0 && corner.y * corner.z <= 1.1 {
    let tails = small_beta_tails(corner.x, corner.y, corner.z);
    return select(tails.yx, tails, near_zero);
  }

  let short = shortfall(a, b, x);
  let exponent = beta_deviance(a, b, x, short);
  let is_lower = short >= 0.0;
  if exponent > 104.0 { return tails_from(0.0, is_lower); }
  if min(a, b) >= large_parameter {
    let shares = vec2(a, b) / (a + b);
    let spread = sqrt(min(a, b) * max(shares.x, shares.y));
    let skew = shares.y * log_remainder(short / a) * (spread / a) - shares.x * log_remainder(-short / b) * (spread / b);
    return tails_from(saddle_tail(exponent, abs(short) / spread, select(-skew, skew, is_lower)), is_lower);
  }
  let side = select(vec3(b, a, 1.0 - x), vec3(a, b, x), is_lower);
  let fraction = beta_fraction(side.x, side.y, side.z, abs(short));
  return tails_from(opaque(beta_peak(a, b) / fraction) * precise_exp(-exponent), is_lower);
}

// A parameter of 0 or infinity puts all the mass at one end.
fn mass_at_ends(a: f32, b: f32) -> vec2<bool> {
  return vec2(a == 0.0 || is_infinite(b), b == 0.0 || is_infinite(a));
}

fn checked_beta_tails(a: f32, b: f32, x: f32) -> vec2f {
  let ends = mass_at_ends(a, b);
  if a < 0.0 || b < 0.0 || x < 0.0 || x > 1.0 || all(ends) { return vec2(not_a_number()); }
  if x == 0.0 || x == 1.0 { return vec2(x, 1.0 - x); }
  if any(ends) { return vec2f(ends); }
  return beta_tails(a, b, x);
}

fn betainc(a: f32, b: f32, x: f32) -> f32 {
  return checked_beta_tails(a, b, x).x;
}

fn betaincc(a: f32, b: f32, x: f32) -> f32 {
  return checked_beta_tails(a, b, x).y;
}

fn is_beta_domain(a: f32, b: f32, x: f32) -> bool {
  return a > 0.0 && b > 0.0 && is_finite(a) && is_finite(b) && x >= 0.0 && x <= 1.0;
}

fn beta_density(a: f32, b: f32, x: f32) -> f32 {
  if !is_beta_domain(a, b, x) { return not_a_number(); }
  if x == 0.0 || x == 1.0 {
    let near = select(vec2(b, a), vec2(a, b), x == 0.0);
    return select(select(0.0, near.y, near.x == 1.0), infinity(), near.x < 1.0);
  }
  return beta_peak(a, b) * precise_exp(-beta_deviance(a, b, x, shortfall(a, b, x)) - precise_log(x * (1.0 - x)));
}

#include "special/gpu/quantile.wgsl" NAME="beta", LIMIT=1065353216

fn betaincinv(a: f32, b: f32, lower: f32) -> f32 {
  if !is_beta_domain(a, b, lower) { return not_a_number(); }
  return beta_quantile(a, b, vec2(lower, 1.0 - lower));
}
