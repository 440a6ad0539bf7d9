// Logarithmic functions and the complete elliptic integrals.

fn logit(x: f32) -> f32 {
  if x < 0.0 || x > 1.0 { return not_a_number(); }
  if x == 1.0 { return infinity(); }
  if x < 0.25 { return precise_log(x) - log1p(-x); }
  return log1p((2.0 * x - 1.0) / (1.0 - x));
}

fn xlogy(x: f32, y: f32) -> f32 {
  if size_bits(x) == 0u { return 0.0; }
  return x * precise_log(y);
}

// The integral of (w.x cos² + w.y sin²) / √(1 - m sin²) over a quarter turn, by Gauss's
// transformation, in which nothing cancels.
fn elliptic(m: f32, w: vec2f, at_one: f32, at_minus_infinity: f32) -> f32 {
  if m > 1.0 { return not_a_number(); }
  if m == 1.0 { return at_one; }
  if is_infinite(m) { return at_minus_infinity; }
  var weights = w;
  var means = vec2(1.0, sqrt(1.0 - m));
  for (var i = 0; i < 9; i++) {
    let total = means.x + means.y;
    weights = vec2(dot(weights, vec2(0.5)), dot(weights, means.yx / total));
    means = vec2(0.5 * total, sqrt(means.x * means.y));
  }
  return 0.5 * pi * (weights.x / means.x);
}

fn ellipk(m: f32) -> f32 {
  return elliptic(m, vec2(1.0), infinity(), 0.0);
}

fn ellipe(m: f32) -> f32 {
  return elliptic(m, vec2(1.0, 1.0 - m), 1.0, infinity());
}

fn elliptic_b(m: f32) -> f32 {
  return elliptic(m, vec2(1.0, 0.0), 1.0, 0.0);
}

fn elliptic_d(m: f32) -> f32 {
  return elliptic(m, vec2(0.0, 1.0), infinity(), 0.0);
}
