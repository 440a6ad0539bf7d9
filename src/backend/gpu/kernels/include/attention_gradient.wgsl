// The elementwise step of attention's backward pass, for one query and four keys.

struct Gradient {
  // The probabilities after dropout, which weigh d_out into d_v.
  weights: vec4f,
  // The gradient of the scores, before the scale.
  d_scores: vec4f,
}

fn query_statistics(query: u32) -> vec2f {
  return statistics_load4(statistics_at(sequence, head, min(query, p.queries - 1u), 0u), 2).xy;
}

// Queries past the end have a zero q and d_out, so they add nothing.
fn gradient(query: u32, key: u32, statistics: vec2f, scores: vec4f, d_weights: vec4f, kept: vec4f) -> Gradient {
  let exponent = min(scores * (p.scale * log2_e) - statistics.x, vec4(1.0));
  let probabilities = if_visible(exp2(exponent), query, key, 0.0);
  return Gradient(probabilities * kept, probabilities * (d_weights * kept - statistics.y));
}
