// The GPU's copy of variates.h, which explains it.

#include "include/math/exponential.wgsl"
#include "include/math/trigonometric.wgsl"
#include "random/gpu/stream.wgsl"

const most_tries = 64;
const word_step = 1.0 / 4294967296.0;

fn coarse(word: u32) -> f32 {
  return (f32(word) + 0.5) * word_step;
}

fn fine(words: vec2u) -> f32 {
  return (f32(words.x) + coarse(words.y)) * word_step;
}

// -log(1 - u). The complement of the words gives 1 - u without rounding.
fn exponential_of(words: vec2u) -> f32 {
  if words.x < 0x80000000u { return -log1p(-fine(words)); }
  return -precise_log(fine(~words));
}

fn normal_of(words: vec2u) -> f32 {
  let radius = sqrt(2.0 * exponential_of(vec2(~words.x, 0x80000000u)));
  return radius * precise_cos(6.283185307 * (coarse(words.y) - 0.5));
}

fn bernoulli(p: f32) -> bool {
  let words = next_words(2u).xy;
  return select(fine(words) < p, fine(~words) > 1.0 - p, p > 0.5);
}

fn log1p_shortfall(t: f32) -> f32 {
  if abs(t) > 0.25 { return log1p(t) - t; }
  var series = 0.0;
#for i in 0..11
  series = 1.0 / ${12 - i}.0 - t * series;
#end
  return -t * t * series;
}

fn log_gamma_ratio(shape: f32) -> f32 {
  let small = shape < 1.0;
  let d = shape + select(-1.0 / 3.0, 2.0 / 3.0, small);
  let c = inverseSqrt(d) / 3.0;
  var t = 0.0;
  for (var tries = 0; tries < most_tries; tries++) {
    let words = next_words(3u);
    let x = normal_of(words.xy);
    let u = coarse(words.z);
    t = c * x;
    if t <= -1.0 { continue; }
    if u < 1.0 - 0.0331 * x * x * x * x { break; }
    if precise_log(u) < x * x / 6.0 + d * (3.0 * log1p_shortfall(t) - t * t * t) { break; }
  }
  let log_cube = 3.0 * log1p(t);
  if !small { return log_cube + log1p(-3.0 * c * c * (d / shape)); }
  let boost = exponential_of(next_words(2u).xy) / max(shape, 1e-36);
  return log_cube + precise_log(d) - precise_log(shape) - boost;
}

fn log_poisson(k: f32, mean: f32, excess: f32) -> f32 {
  if k < 10.0 {
    var factorial = 1.0;
#for i in 2..10
    factorial *= select(1.0, ${i}.0, k >= ${i}.0);
#end
    return k * precise_log(mean) - mean - precise_log(factorial);
  }
  let t = excess / mean;
  let stirling = (1.0 / 12.0 - 1.0 / (360.0 * k * k)) / k;
  return -k * log1p_shortfall(t) - excess * t - 0.5 * precise_log(6.283185307 * k) - stirling;
}

fn inverted(log_none: f32, gain: f32, loss: f32) -> i32 {
  let u = fine(next_words(2u).xy);
  var mass = precise_exp(log_none);
  var tail = -expm1(log_none);
  let negligible = 3e-8 * tail;
  var k = 0;
  for (; u < tail && k < most_tries; k++) {
    mass *= (gain - loss * f32(k)) / f32(k + 1);
    if mass <= negligible { break; }
    tail -= mass;
  }
  return k;
}

struct Hat { a: f32, b: f32, shift: f32, sure_below: f32, height: f32 }

// Of floor(mean) + step successes, among `trials` if that is above 0.
fn log_weight(step: f32, mean: f32, trials: i32) -> f32 {
  let whole = floor(mean);
  let part = mean - whole;
  let successes = log_poisson(whole + step, mean, step - part);
  if trials == 0 { return successes; }
  let rest = f32(trials - i32(whole));
  return successes + log_poisson(rest - step, rest - part, part - step);
}

fn rejected(hat: Hat, mean: f32, trials: i32, log_peak: f32) -> i32 {
  let whole = floor(mean);
  let highest = f32(select(trials, 0x7FFFFFFF, trials == 0) - i32(whole));
  for (var tries = 0; tries < most_tries; tries++) {
    let words = next_words(3u);
    let u = f32(bitcast<i32>(words.x ^ 0x80000000u)) * word_step;
    let v = coarse(words.z);
    let edge = fine(select(~words.xy, words.xy, words.x < 0x80000000u));
    let step = floor((2.0 * hat.a / edge + hat.b) * u + hat.shift);
    if step < -whole || step > highest { continue; }
    if (edge >= 0.07 && v <= hat.sure_below) ||
       precise_log(v * hat.height / (hat.a / (edge * edge) + hat.b)) <= log_weight(step, mean, trials) - log_peak {
      return i32(whole) + i32(step);
    }
  }
  return i32(whole);
}

fn poisson(rate: f32) -> i32 {
  if rate < 10.0 { return inverted(-rate, rate, 0.0); }
  let b = 0.931 + 2.53 * sqrt(rate);
  let hat = Hat(-0.059 + 0.02483 * b, b, fract(rate) + 0.43, 0.9277 - 3.6224 / (b - 2.0), 1.1239 + 1.1328 / (b - 3.4));
  return rejected(hat, rate, 0, 0.0);
}

// For p up to 1/2.
fn rarer_outcomes(trials: i32, p: f32) -> i32 {
  let mean = f32(trials) * p;
  if mean < 10.0 { return min(inverted(f32(trials) * log1p(-p), mean / (1.0 - p), p / (1.0 - p)), trials); }
  let deviation = sqrt(mean * (1.0 - p));
  let b = 1.15 + 2.53 * deviation;
  let hat = Hat(-0.0873 + 0.0248 * b + 0.01 * p, b, fract(mean) + 0.5, 0.92 - 4.2 / b, (2.83 + 5.1 / b) * deviation);
  return rejected(hat, mean, trials, log_weight(floor(fract(mean) + p), mean, trials));
}

fn up_to(highest: u32) -> u32 {
  let count = highest + 1u;
  for (var tries = 0; tries < most_tries; tries++) {
    let word = next_words(1u).x;
    if count == 0u { return word; }
    if word * count >= count || word * count >= (0u - count) % count { return high_product(word, count); }
  }
  return 0u;
}
