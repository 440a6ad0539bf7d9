// How the sampler sees the tokens of its row.

#define FOR_QUADS "for (var first = 4u * thread; first < p.vocabulary; first += ${4 * THREADS}u)"

const all_ids = 0xFFFFFFFFu;

var<private> row: u32;
var<private> temperature: f32;
var<private> penalty: f32;
var<private> top_logit: f32;
var<private> mean_gap: f32;
// A cut is the last (key, id) that is kept. A key is the bits of a float that is not negative.
var<private> rank_cut = vec2(all_ids);
var<private> typical_cut = vec2(all_ids);

// Finite: NaN and the lanes past the vocabulary are `lowest`.
fn raw_logits(first: u32) -> vec4f {
  let count = left(p.vocabulary, first);
  let logits = logits_load4(logits_at(row, first), count);
  let is_number = (bitcast<vec4u>(logits) & vec4(0x7FFFFFFFu)) <= vec4(0x7F800000u);
  return select(vec4(lowest), clamp(logits, vec4(lowest), vec4(-lowest)), is_number & first_lanes(count));
}

fn penalised(logits: vec4f, first: u32) -> vec4f {
#if has_seen
  let seen = seen_load4(seen_at(row, first), left(p.vocabulary, first)) != vec4(0);
  let changed = select(logits * penalty, logits / penalty, logits > vec4(0.0));
  return select(logits, max(changed, vec4(lowest)), seen & (logits > vec4(lowest)));
#else
  return logits;
#end
}

fn within(cut: vec2u, keys: vec4u, ids: vec4u) -> vec4<bool> {
  return (keys < cut.xxxx) | ((keys == cut.xxxx) & (ids <= cut.yyyy));
}

fn earlier(a: vec2u, b: vec2u) -> vec2u {
  return select(b, a, a.x < b.x || (a.x == b.x && a.y < b.y));
}

struct Quad {
  // How far below the best token each is, after the temperature.
  gap: vec4f,
  kept: vec4<bool>,
  // exp(-gap), or 0 if the token is not kept.
  weight: vec4f,
}

fn typicality_keys(gap: vec4f) -> vec4u {
  return bitcast<vec4u>(abs(gap - mean_gap));
}

fn load_quad(first: u32) -> Quad {
  let gap = abs(top_logit - penalised(raw_logits(first), first)) / temperature;
  let ids = first + vec4(0u, 1u, 2u, 3u);
  let kept = first_lanes(left(p.vocabulary, first)) & within(rank_cut, bitcast<vec4u>(gap), ids) &
             within(typical_cut, typicality_keys(gap), ids);
  return Quad(gap, kept & (gap < vec4(-lowest)), select(vec4(0.0), exp(-gap), kept));
}
