// One new token's attention over the paged cache, which it also joins. A workgroup takes a run of
// KEYS keys for HEADS query heads that share them, and starts all of its reads at once. With several
// runs the result is left in `partials` (B, H, splits, ·): the weighted sum of values and, after it,
// the largest score and the total weight.

#include "include/octets.wgsl"
#include "include/pages.wgsl"
#include "include/new_token.wgsl"

#define THREADS 256
// A team of LANES threads reads the values of eight keys, eight columns a thread.
#define TEAMS THREADS / LANES
#define KEYS 8 * TEAMS
// Fewer threads share a key, so that its score has fewer parts. Each has four octets of two keys.
#define SHARERS LANES / 4
#include "include/cached_octet.wgsl" X="keys", PACKED=keys_dtype == "f16" && keys_width == 8
#include "include/cached_octet.wgsl" X="values", PACKED=values_dtype == "f16" && values_width == 8

// A number for each head.
alias Heads = ${HEADS == 1 ? "f32" : "vec4f"};
#include "include/team_reduce.wgsl" NAME="largest_of_all", TYPE="Heads", COMBINE="max(a, b)", LANES=THREADS

var<workgroup> queries: array<vec4f, ${2 * HEADS * LANES}>;
var<workgroup> new_score_parts: array<f32, ${HEADS * LANES}>;
// In turn: the parts of the scores, the keys' weights, and each team's sums for one head.
var<workgroup> parts: array<vec4f, ${2 * THREADS}>;
var<workgroup> totals: array<Heads, TEAMS>;

fn score_of(key: u32, is_new: bool) -> vec4f {
  var score = vec4f();
  if is_new {
    for (var lane = 0u; lane < LANES; lane++) {
#for h in 0..HEADS
      score[${h}] += new_score_parts[${h * LANES}u + lane];
#end
    }
  } else {
#for i in 0..SHARERS
    score += parts[${i * KEYS}u + key];
#end
  }
  return score;
}

#define USED HEADS == 1 ? ".x" : ""

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  const bundles = ${(GROUP_SIZE + HEADS - 1) / HEADS}u;
  let key_head = group / bundles % KEY_HEADS;
  let first_head = key_head * GROUP_SIZE + group % bundles * HEADS;
  let last_head = (key_head + 1u) * GROUP_SIZE - 1u;
  let splits = ${has_partials ? "p.splits" : "1u"};
  let split = group / bundles / KEY_HEADS % splits;
  let sequence = group / bundles / KEY_HEADS / splits;
  let first = split * KEYS;
  let team = thread / LANES;
  let column = thread % LANES * 8u;

  let cached = u32(max(lengths_load(lengths_at(sequence)), 0));
  // No one reads the new token from the cache. In other runs, this is KEYS or more.
  let new_key = min(cached, splits * KEYS - 1u) - first;
  // Past the end, threads read the first token again, and give it no weight.
  let spare_slot = slot_of(sequence, 0u);
#for n in 0..2
  let key${n} = thread / SHARERS + ${n * KEYS / 2}u;
  let key_slot${n} = select(spare_slot, slot_of(sequence, first + key${n}), first + key${n} < cached);
#end
#for i in 0..8
  let position${i} = first + team + ${i * TEAMS}u;
  let value_slot${i} = select(spare_slot, slot_of(sequence, position${i}), position${i} < cached);
#end

  // The last teams each prepare a head.
  let own_head = ${TEAMS - 1}u - team;
  var token: NewToken;
  if own_head < HEADS {
    token = new_token(sequence, min(first_head + own_head, last_head), key_head, cached, column);
    let at = own_head * LANES + thread % LANES;
    let q = token.q * (p.scale * log2_e);
    queries[2u * at] = q[0];
    queries[2u * at + 1u] = q[1];
    new_score_parts[at] = dot8(q, token.k);
  }
  // NVIDIA's compiler starts reads together only if a barrier keeps them from their uses.
  workgroupBarrier();
#for o in 0..4
  let column${o} = 8u * (thread % SHARERS + ${o * SHARERS}u);
  #for n in 0..2
  let key${n}_${o} = read_keys(key_head, key_slot${n}, column${o});
  #end
#end
#for i in 0..8
  let value${i} = read_values(key_head, value_slot${i}, column);
#end
  let new_value = v_load8(v_at(sequence, 0u, key_head, thread / 2u * 8u), left(D, thread / 2u * 8u));
  workgroupBarrier();
  if own_head == 0u && group % bundles == 0u && new_key < KEYS {
    join_cache(sequence, key_head, cached, column, token);
  }

#for n in 0..2
  var dots${n} = vec4f();
#end
#for o in 0..4
  #for h in 0..HEADS
  {
    let at = ${2 * h * LANES}u + column${o} / 4u;
    let q = mat2x4f(queries[at], queries[at + 1u]);
    #for n in 0..2
    dots${n}[${h}] += dot8(q, widen_keys(key${n}_${o}));
    #end
  }
  #end
#end
#for n in 0..2
  parts[thread % SHARERS * KEYS + key${n}] = dots${n};
#end
  workgroupBarrier();

  let is_seen = thread < KEYS && (first + thread < cached || thread == new_key);
  var score = Heads(lowest);
  if is_seen { score = score_of(thread, thread == new_key)${USED}; }
  let largest = largest_of_all(score, thread);
  let own_weight = vec4(select(Heads(), exp2(score - largest), is_seen));
  parts[thread] = select(own_weight, vec4f(), thread == new_key);
  if thread == min(new_key, KEYS - 1u) { parts[THREADS] = select(vec4f(), own_weight, new_key < KEYS); }
  workgroupBarrier();

#for i in 0..8
  let weight${i} = parts[team + ${i * TEAMS}u];
#end
  let new_weight = parts[THREADS];
  let new_quad = select(new_value[0], new_value[1], thread % 2u == 1u);
  if column == 0u {
    totals[team] = (weight0 + weight1 + weight2 + weight3 + weight4 + weight5 + weight6 + weight7)${USED};
  }
  var total = new_weight${USED};
#for h in 0..HEADS
  {
    var mix = widen_values(value0) * weight0[${h}];
  #for i in 1..8
    mix += widen_values(value${i}) * weight${i}[${h}];
  #end
    workgroupBarrier();
    // An empty cache may hold anything.
    parts[2u * thread] = select(vec4f(), mix[0], cached > 0u);
    parts[2u * thread + 1u] = select(vec4f(), mix[1], cached > 0u);
    workgroupBarrier();
    let head = first_head + ${h}u;
    if 4u * thread < D && head <= last_head {
      var sum = select(vec4f(), new_weight[${h}] * new_quad, new_key < KEYS);
  #for t in 0..TEAMS
      sum += parts[${2 * t * LANES}u + thread];
    #if h == 0
      total += totals[${t}];
    #end
  #end
  #if has_partials
      partials_store4(partials_at(sequence, head, split, 4u * thread), 4, sum);
      if thread == 0u {
        partials_store4(partials_at(sequence, head, split, ${(D + 3) / 4 * 4}u), 4,
                        vec2(vec4(largest)[${h}], vec4(total)[${h}]).xyxy);
      }
  #else
      out_store4(out_at(sequence, 0u, head, 4u * thread), left(D, 4u * thread), sum / vec4(total)[${h}]);
  #end
    }
  }
#end
}
