// The gamma function and its logarithm's derivatives.

fn is_whole(x: f32) -> bool {
  return x == floor(x);
}

fn is_pole(x: f32) -> bool {
  return x <= 0.0 && is_whole(x);
}

// (-1)^n.
fn parity(n: f32) -> f32 {
  return select(-1.0, 1.0, is_whole(0.5 * n));
}

// sin(πx + quarters π/2).
fn shifted_sin_pi(x: f32, quarters: u32) -> f32 {
  let turn = opaque(x - 2.0 * round(0.5 * x));
  let n = round(2.0 * turn);
  return sin_of_turns(u32(n + 4.0) + quarters, opaque(turn - 0.5 * n) * pi);
}

fn sin_pi(x: f32) -> f32 {
  return shifted_sin_pi(x, 0u);
}

// gammaln(1 + x), for x from -0.5 to 1.5.
fn gammaln1p(x: f32) -> f32 {
  if x < 0.5 { return x * fitted_gammaln_one(x); }
  return (x - 1.0) * fitted_gammaln_two(x - 1.0);
}

// x^x exp(-x) / Γ(x + 1), which falls gently from 1.
fn stirling_factor(x: f32) -> f32 {
  if x < 1.0 { return exp(x * (precise_log(x) - 1.0) - gammaln1p(x)); }
  return fitted_stirling(1.0 / x) * inverseSqrt(x);
}

// Γ(x)^power, for a power of ±1, by the recurrence from near 2. Its factors are scaled by 1/8 so
// that only the result can overflow.
fn gamma_power(x: f32, power: f32) -> f32 {
  if abs(x) < 1e-9 { return select(x, 1.0 / x, power > 0.0); }
  if abs(x) > 50.0 { return gammasgn(x) * select(0.0, infinity(), (x > 0.0) == (power > 0.0)); }
  let n = round(x);
  let rest = opaque(x - n);
  var product = 1.0;
  for (var k = min(n, 2.0); k < max(n, 2.0); k += 1.0) { product *= 0.125 * (rest + k); }
  let near_two = exp(power * rest * fitted_gammaln_two(rest));
  let scaled = select(near_two / product, near_two * product, (n > 2.0) == (power > 0.0));
  return scaled_by_two_to(opaque(scaled), 3.0 * power * (n - 2.0));
}

fn gammasgn(x: f32) -> f32 {
  if size_bits(x) < 0x800000u || x > 0.0 { return with_sign_of(1.0, x); }
  return nan_if(is_whole(x), parity(floor(x)));
}

fn gamma(x: f32) -> f32 {
  if size_bits(x) == 0u { return with_sign_of(infinity(), x); }
  return nan_if(x < 0.0 && is_whole(x), gamma_power(x, 1.0));
}

fn rgamma(x: f32) -> f32 {
  if is_pole(x) { return 0.0; }
  return gamma_power(x, -1.0);
}

fn large_gammaln(x: f32) -> f32 {
  return (x - 0.5) * opaque(precise_log(x) - 1.0) - (0.5 + precise_log(fitted_stirling(1.0 / x)));
}

fn gammaln(x: f32) -> f32 {
  if is_infinite(x) { return x; }
  if abs(x) < 0.5 { return gammaln1p(x) - precise_log(bitcast<f32>(size_bits(x))); }
  if is_pole(x) { return infinity(); }
  if x > 0.0 && x < 2.5 { return gammaln1p(x - 1.0); }
  if abs(x) < 10.0 { return precise_log(abs(gamma_power(x, 1.0))); }
  if x > 0.0 { return large_gammaln(x); }
  return precise_log(pi / abs(x * sin_pi(x))) - large_gammaln(-x);
}

fn positive_digamma(x: f32) -> f32 {
  if x >= 8.0 {
    let s = 1.0 / x / x;
    return precise_log(x) - 0.5 / x - s * (1.0 / 12.0 - s * (1.0 / 120.0 - s * (1.0 / 252.0)));
  }
  var t = select(x, x + 1.0, x < 1.0);
  var steps = select(0.0, -1.0 / x, x < 1.0);
  for (var i = 0; i < 6 && t > 2.0; i++) {
    t -= 1.0;
    steps += 1.0 / t;
  }
  // The root, in two parts.
  return steps + (opaque(t - 1.4609375) - 6.946449684e-4) * fitted_digamma(t);
}

fn digamma(x: f32) -> f32 {
  if size_bits(x) == 0u { return with_sign_of(infinity(), select(-1.0, 1.0, has_sign_bit(x))); }
  if x > 0.0 { return positive_digamma(x); }
  return nan_if(is_whole(x), positive_digamma(1.0 - x) - pi * shifted_sin_pi(x, 1u) / sin_pi(x));
}

// n! times the sum of (x + k)^-(n + 1) over k from 0, for positive n and x: ten terms, and then
// the formula of Euler and Maclaurin.
fn scaled_zeta(n: f32, x: f32) -> f32 {
  var leading = 1.0 / x;  // (n - 1)! / x^n
  if n > 64.0 {
    leading = precise_exp(n * opaque(precise_log(n / x) - 1.0)) / (n * stirling_factor(n));
  } else {
    for (var k = 1.0; k < n; k += 1.0) { leading *= k / x; }
  }
  if is_infinite(leading) || leading == 0.0 { return leading; }
  let w = x + 10.0;
  var sum = 1.0;
  var term = 1.0;
  for (var k = 1.0; k <= 10.0; k += 1.0) {
    sum += select(term, 0.0, k == 1.0);
    term = precise_exp(-(n + 1.0) * log1p(k / x));
  }
  // Far past the point where the series diverges, `term` is zero.
  let s = min(n + 1.0, 10.0 * w);
  let rises = (vec3(s) + vec3(1.0, 3.0, 5.0)) / w * ((vec3(s) + vec3(2.0, 4.0, 6.0)) / w);
  let series = 0.5 + s / w * (1.0 / 12.0 - rises.x * (1.0 / 720.0 - rises.y * (1.0 / 30240.0 - rises.z * (1.0 / 1209600.0))));
  return leading * (n / x * (sum + term * series) + term * (w / x));
}

fn polygamma(n: f32, x: f32) -> f32 {
  if n == 0.0 { return digamma(x); }
  if n < 0.0 || !is_whole(n) || is_infinite(n) { return not_a_number(); }
  if is_pole(x) { return -parity(n) * infinity(); }
  if x > 0.0 { return -parity(n) * scaled_zeta(n, x); }
  let negative_terms = scaled_zeta(n, ceil(x) - x) - scaled_zeta(n, 1.0 - x);
  return negative_terms - parity(n) * scaled_zeta(n, x - floor(x));
}
