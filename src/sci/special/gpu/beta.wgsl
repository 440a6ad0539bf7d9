#include "special/gpu/gamma.wgsl"

// For positive arguments.
fn positive_betaln(a: f32, b: f32) -> f32 {
  let low = min(a, b);
  let high = max(a, b);
  let ratio = low / high;
  let growth = log1p(ratio);
  let spread = select(-precise_log(ratio), precise_log(high) - precise_log(low), ratio < 1e-30);
  let factors = stirling_factor(min(a + b, 3e38)) / stirling_factor(high) / stirling_factor(low);
  // high log(1 + ratio) is `low` where the ratio underflows.
  let powers = select(high * growth, low, ratio < 1e-30) + low * (spread + growth);
  return precise_log(factors * (1.0 + ratio) / low) - powers;
}

// log |B| and B's sign. Negative arguments are reflected.
fn signed_betaln(a: f32, b: f32) -> vec2f {
  let low = min(a, b);
  let high = max(a, b);
  let n = a + b;
  if is_pole(low) && is_whole(high) && high > 0.0 && n <= 0.0 {
    return vec2(positive_betaln(1.0 - n, high), parity(high));
  }
  if is_pole(a) || is_pole(b) { return vec2(infinity(), 1.0); }
  if is_infinite(high) { return vec2(select(minus_infinity(), infinity(), low < 0.0), gammasgn(low)); }
  if low > 0.0 { return vec2(positive_betaln(a, b), 1.0); }

  let sum_sine = parity(round(a)) * parity(round(b)) * sin_pi(opaque(a - round(a)) + opaque(b - round(b)));
  var factor = sum_sine / sin_pi(low);
  var reflected = vec3(1.0 - n, high, 1.0);
  if n > 0.0 {
    factor = pi / (sin_pi(low) * high);
    reflected = vec3(1.0 - low, n, -1.0);
  } else if high < 0.0 {
    factor *= pi / (sin_pi(high) * (1.0 - n));
    reflected = vec3(1.0 - low, 1.0 - high, -1.0);
  }
  return vec2(precise_log(abs(factor)) + reflected.z * positive_betaln(reflected.x, reflected.y), sign(factor));
}

fn betaln(a: f32, b: f32) -> f32 {
  return signed_betaln(a, b).x;
}

fn beta(a: f32, b: f32) -> f32 {
  let parts = signed_betaln(a, b);
  return parts.y * precise_exp(parts.x);
}
