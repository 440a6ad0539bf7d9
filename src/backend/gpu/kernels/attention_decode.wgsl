// One new token's attention over the paged cache, which it also joins. A workgroup takes a run of
// KEYS keys for HEADS query heads that share them, and starts all of its reads at once. With several
// runs the result is left in `partials` (B, H, splits, ·): the weighted sum of values and, after it,
// the largest score and the total weight.
//
// Keep it short. On an H200, 40 KiB of code here slows a whole layer, most likely by instruction misses.

#include "include/octets.wgsl"
#include "include/pages.wgsl"
#include "include/new_token.wgsl"

// A team of LANES threads reads the values of 16 neighbouring keys, four columns a thread.
#define TEAMS THREADS / LANES
#define KEYS 16 * TEAMS
// Fewer threads share a key, so that its score has fewer parts. Each has four octets of two keys.
#define SHARERS LANES / 8

// A number for each head.
alias Heads = ${HEADS == 1 ? "f32" : "vec4f"};
#define USED HEADS == 1 ? ".x" : ""
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="f32", COMBINE="a + b"
#include "include/team_reduce.wgsl" NAME="sharers_sum", TYPE="Heads", COMBINE="a + b", LANES=SHARERS
#include "include/team_reduce.wgsl" NAME="largest_of_all", TYPE="Heads", COMBINE="max(a, b)", LANES=THREADS

var<workgroup> queries: array<array<vec4f, LANES>, HEADS>;
var<workgroup> new_key: array<vec4f, LANES>;
var<workgroup> weights: array<Heads, KEYS>;
var<workgroup> mixes: array<array<vec4f, THREADS>, HEADS>;
var<workgroup> totals: array<Heads, TEAMS>;

// Indexing a vector by a variable may send it through memory.
fn of_head(v: Heads, h: u32) -> f32 {
  let pair = select(vec4(v).xy, vec4(v).zw, h >= 2u);
  return select(pair.x, pair.y, h % 2u == 1u);
}

#if has_partials
fn write_partial(sequence: u32, head: u32, split: u32, column: u32, mix: vec4f, largest: f32, total: f32) {
  partials_store4(partials_at(sequence, head, split, column), 4, mix);
  if column == 0u {
    partials_store4(partials_at(sequence, head, split, ${(D + 3) / 4 * 4}u), 4, vec2(largest, total).xyxy);
  }
}
#end

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  const bundles = ${(GROUP_SIZE + HEADS - 1) / HEADS}u;
  let key_head = group / bundles % KEY_HEADS;
  let splits = ${has_partials ? "p.splits" : "1u"};
  let split = group / bundles / KEY_HEADS % splits;
  let sequence = group / bundles / KEY_HEADS / splits;
  let first = split * KEYS;
  let team = thread / LANES;
  let column = thread % LANES * 4u;
  let count = select(left(D, column), 4, D == 4 * LANES);
  // The first teams each prepare a head, and write its result.
  let in_group = group % bundles * HEADS + team;
  let owns_head = team < HEADS && in_group < GROUP_SIZE;
  let head = key_head * GROUP_SIZE + select(0u, in_group, owns_head);

  let cached = u32(max(lengths_load(lengths_at(sequence)), 0));
  let key = thread / SHARERS * 2u;
  let key_slot = slot_of(sequence, first + key);
  let value_slot = slot_of(sequence, first + 16u * team);

  // Past the end the cache may hold anything, so threads read one token again and give it no weight.
#for o in 0..4
  let column${o} = 8u * (thread % SHARERS + ${o * SHARERS}u);
  let count${o} = select(left(D, column${o}), 8, D == 4 * LANES);
#end
#for n in 0..2
  let is_seen${n} = first + key + ${n}u < cached;
  let slot${n} = select(0u, min(key_slot + ${n}u, p.slots - 1u), is_seen${n});
  #for o in 0..4
  let key${n}_${o} = keys_load8(keys_at(key_head, slot${n}, column${o}), count${o});
  #end
#end
  let values_left = left(cached, first + 16u * team);
  let last_slot = min(value_slot + u32(max(values_left - 1, 0)), p.slots - 1u);
#for i in 0..16
  let value${i} = values_load4(values_at(key_head, min(value_slot + ${i}u, last_slot), column), count);
#end

  let token = new_token(sequence, head, key_head, cached, column);
  let q = token.q * (p.scale * log2_e);
  if team < HEADS { queries[team][thread % LANES] = q; }
  if team == 0u { new_key[thread] = token.k; }
  // NVIDIA's compiler starts reads together only if a barrier keeps them from their uses.
  workgroupBarrier();
#if has_partials
  // Leaving any sooner would make the reads above wait for `cached`.
  if split > 0u && first >= cached {
    if owns_head && column < D { write_partial(sequence, head, split, column, vec4f(), lowest, 0.0); }
    return;
  }
#end

  // The first split takes the new token, which no one reads from the cache.
  let takes_new = split == 0u && owns_head;
  let new_score = select(lowest, team_sum(dot(q, token.k), thread), takes_new);
  if takes_new && in_group == 0u {
    let slot = slot_of(sequence, cached);
    values_store4(values_at(key_head, slot, column), count, token.v);
    if thread % 2u == 0u {
      keys_store8(keys_at(key_head, slot, column), left(D, column), mat2x4f(token.k, new_key[thread + 1u]));
    }
  }

#for n in 0..2
  var dots${n} = vec4f();
#end
#for o in 0..4
  #for h in 0..HEADS
  let q${h}_${o} = mat2x4f(queries[${h}][column${o} / 4u], queries[${h}][column${o} / 4u + 1u]);
    #for n in 0..2
  dots${n}[${h}] += dot8(q${h}_${o}, key${n}_${o});
    #end
  #end
#end
#for n in 0..2
  let score${n} = select(Heads(lowest), sharers_sum(dots${n}${USED}, thread), is_seen${n});
#end
  let new_scores = select(vec4(lowest), vec4(new_score), vec4(0u, 1u, 2u, 3u) == vec4(team))${USED};
  let largest = largest_of_all(max(max(score0, score1), new_scores), thread);
  let is_second = thread % SHARERS == 1u;
  if thread % SHARERS < 2u {
    weights[key + thread % SHARERS] = select(Heads(), exp2(select(score0, score1, is_second) - largest),
                                             select(is_seen0, is_seen1, is_second));
  }
  workgroupBarrier();

  var team_total = Heads();
  var mix: array<vec4f, HEADS>;
#for i in 0..16
  let weight${i} = weights[16u * team + ${i}u];
  team_total += weight${i};
  #for h in 0..HEADS
  mix[${h}] += value${i} * vec4(weight${i})[${h}];
  #end
#end
#for h in 0..HEADS
  mixes[${h}][thread] = select(vec4f(), mix[${h}], values_left > 0);
#end
  if column == 0u { totals[team] = team_total; }
  workgroupBarrier();
  if !owns_head || column >= D { return; }

  let own_largest = of_head(largest, team);
  var total = select(0.0, exp2(new_score - own_largest), takes_new);
  var sum = select(vec4f(), total * token.v, takes_new);
#for t in 0..TEAMS
  sum += mixes[team][${t * LANES}u + thread % LANES];
  total += totals[${t}]${HEADS == 1 ? "" : "[team]"};
#end
#if has_partials
  write_partial(sequence, head, split, column, sum, own_largest, total);
#else
  out_store4(out_at(sequence, 0u, head, column), count, sum / total);
#end
}
