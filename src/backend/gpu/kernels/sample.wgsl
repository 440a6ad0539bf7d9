// Picks a token for each row of logits, a workgroup a row; core/kernel_args.h has the rules.
// Nothing is sorted or stored. Each filter is a cut in an order of the tokens, found by radix select.

#include "include/philox.wgsl"
#define LANES THREADS
#include "include/team_reduce.wgsl" NAME="all_sum", TYPE="vec2f", COMBINE="a + b"
#include "include/team_reduce.wgsl" NAME="all_max", TYPE="vec2f", COMBINE="max(a, b)"
#include "include/team_reduce.wgsl" NAME="all_min", TYPE="u32", COMBINE="min(a, b)"
#include "include/sample_tokens.wgsl"
#include "include/sample_select.wgsl"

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

  // Of the raw logits and of the penalised ones.
  var largest = vec2f(lowest);
  var best = 0u;
  FOR_QUADS {
    let raw = raw_logits(first);
    let logits = penalised(raw, first);
    largest.x = max(largest.x, max_of(raw));
#for i in 0..4
    if logits[${i}] > largest.y {
      largest.y = logits[${i}];
      best = first + ${i}u;
    }
#end
  }
  let overall = all_max(largest, thread);
  top_logit = overall.y;

  var token = all_min(select(all_ids, best, largest.y == overall.y), thread);
  if !is_greedy {
    apply_filters(first_settings.y, first_settings.z, first_settings.w, second_settings.x, thread);
    token = draw(keys_load4(keys_at(group, 0u), 4), thread);
  }

  var sums = vec2f();
  FOR_QUADS {
    let raw_weight = exp(raw_logits(first) - overall.x);
    sums.x += sum_of(raw_weight);
    if !is_greedy || has_penalty() { sums.y += sum_of(load_quad(first).weight); }
  }
  sums = all_sum(sums, thread);
  if thread != 0u { return; }
  // No thread claims the win if a compiler that assumes no NaN meets one.
  token = min(token, p.vocabulary - 1u);

  let total = select(sums.x, sums.y, !is_greedy || has_penalty());
  let raw = logits_load(logits_at(group, token));
  let probability = load_quad(token / 4u * 4u).weight[token % 4u] / total;
  details_store4(details_at(group, 0u), 4, vec4(f32(token), probability, raw, raw - overall.x - log(sums.x)));
  tokens_store(tokens_at(group), i32(token));
  keys_store(keys_at(group, 2u), keys_load(keys_at(group, 2u)) + 1u);
#if has_seen
  seen_store(seen_at(group, token), 1);
#end
}
