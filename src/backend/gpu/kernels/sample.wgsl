// Picks a token for each row of logits, a workgroup a row; core/kernel_args.h has the rules.
// Nothing is sorted or stored. Each filter is a cut in an order of the tokens, found by radix select.

#include "include/philox.wgsl"
#include "include/sample_tokens.wgsl"
#include "include/logit_summary.wgsl"
#include "include/sample_select.wgsl"

fn summary_of_row(thread: u32) -> Summary {
#if has_summaries
  var own = of_nothing;
  for (var part = thread; part < p.parts; part += THREADS) {
    let words = summaries_load4(summaries_at(row, part, 0u), 4);
    own = joined(own, Summary(bitcast<vec2f>(words.xy), bitcast<f32>(words.z), words.w));
  }
  return joined_by_all(own, thread);
#else
  return summarise(0u, p.vocabulary, thread);
#end
}

// The total weight of the kept tokens, and their total weight times gap.
fn kept_totals(thread: u32) -> vec2f {
  var sums = vec2f();
  FOR_QUADS {
    let quad = load_quad(first);
    sums += vec2(sum_of(quad.weight), dot(quad.weight, select(vec4(0.0), quad.gap, quad.kept)));
  }
  return all_sum(sums, thread);
}

fn apply_filters(top_k: f32, top_p: f32, min_p: f32, typical_p: f32, thread: u32) {
  if top_k >= 1.0 && top_k < f32(p.vocabulary) {
    rank_cut = select_cut(by_count, top_k, 1.0, thread);
  }
  if top_p < 1.0 {
    rank_cut = earlier(rank_cut, select_cut(by_rank, top_p, kept_totals(thread).x, thread));
  }
  if min_p > 0.0 {
    rank_cut = earlier(rank_cut, vec2(bitcast<u32>(abs(log(min_p))), all_ids));
  }
  if typical_p < 1.0 {
    // A token's surprisal minus the entropy is its gap minus the mean gap.
    let totals = kept_totals(thread);
    mean_gap = totals.y / totals.x;
    typical_cut = select_cut(by_typicality, typical_p, totals.x, thread);
  }
}

fn exponentials(words: vec4u) -> vec4f {
  let u = min((vec4f(words) + 0.5) / 4294967296.0, vec4(0.99999994));
  // log is not accurate near 1, and small draws decide the race.
  return select(-log(1.0 - u), u * (1.0 + u * (0.5 + u * (1.0 / 3.0 + 0.25 * u))), u < vec4(0.03));
}

// The kept token with the most weight for its exponential draw.
fn draw(key: vec4u, thread: u32) -> u32 {
  var fastest = 0.0;
  var winner = 0u;
  FOR_QUADS {
    let weight = load_quad(first).weight;
    if max_of(weight) == 0.0 { continue; }
    let speed = weight / exponentials(philox(first / 4u, 0u, key));
#for i in 0..4
    if speed[${i}] > fastest {
      fastest = speed[${i}];
      winner = first + ${i}u;
    }
#end
  }
  return all_min(select(all_ids, winner, fastest == all_max(vec2(fastest), thread).x), thread);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  row = group;
  let first_settings = settings_load4(settings_at(group, 0u), 4);
  let second_settings = settings_load4(settings_at(group, 4u), 4);
  let is_greedy = first_settings.x < 1e-6;
  temperature = select(first_settings.x, 1.0, is_greedy);
  penalty = second_settings.y;

  let summary = summary_of_row(thread);
  top_logit = summary.largest.y;
  var token = summary.best;
  if !is_greedy {
    apply_filters(first_settings.y, first_settings.z, first_settings.w, second_settings.x, thread);
    token = draw(keys_load4(keys_at(group, 0u), 4), thread);
  }
  var total = summary.total;
  if !is_greedy || ${has_seen ? "second_settings.y != 1.0" : "false"} { total = kept_totals(thread).x; }
  if thread != 0u { return; }
  // No thread claims the win if a compiler that assumes no NaN meets one.
  token = min(token, p.vocabulary - 1u);

  let raw = logits_load(logits_at(group, token));
  let probability = load_quad(token / 4u * 4u).weight[token % 4u] / total;
  let log_probability = raw - summary.largest.x - log(summary.total);
  details_store4(details_at(group, 0u), 4, vec4(f32(token), probability, raw, log_probability));
  tokens_store(tokens_at(group), i32(token));
  keys_store(keys_at(group, 2u), keys_load(keys_at(group, 2u)) + 1u);
#if has_seen
  seen_store(seen_at(group, token), 1);
#end
}
