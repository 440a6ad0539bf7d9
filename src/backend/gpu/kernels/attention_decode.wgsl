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
var<workgroup> new_score_parts: array<array<f32, 4>, LANES>;
// In turn: the parts of the scores, the keys' weights, and each team's sums for one head.
var<workgroup> parts: array<vec4f, ${2 * THREADS}>;
var<workgroup> totals: array<Heads, TEAMS>;

fn score_of(key: u32, is_new: bool) -> vec4f {
  var score = vec4f();
  if is_new {
    for (var lane = 0u; lane < LANES; lane++) {
      let each = new_score_parts[lane];
      score += vec4(each[0], each[1], each[2], each[3]);
    }
  } else {
#for i in 0..SHARERS
    score += parts[${i * KEYS}u + key];
#end
  }
  return score;
}

// Indexing a vector by a variable may send it through memory.
fn of_head(v: vec4f, h: u32) -> f32 {
  let pair = select(v.xy, v.zw, h >= 2u);
  return select(pair.x, pair.y, h % 2u == 1u);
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
  if own_head < HEADS {
    let token = new_token(sequence, min(first_head + own_head, last_head), key_head, cached, column);
    let at = own_head * LANES + thread % LANES;
    let q = token.q * (p.scale * log2_e);
    queries[2u * at] = q[0];
    queries[2u * at + 1u] = q[1];
    new_score_parts[thread % LANES][own_head] = dot8(q, token.k);
    if own_head == 0u && group % bundles == 0u && new_key < KEYS {
      join_cache(sequence, key_head, cached, column, token);
    }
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
  let new_value = v_load4(v_at(sequence, 0u, key_head, 4u * thread), left(D, 4u * thread));
  workgroupBarrier();

  // Loops that the compiler cannot unroll. Spelt out, they push the layer's other kernels out of the
  // instruction cache, which costs an H200 18 µs a layer.
  let heads = ${HEADS == 1 ? "1u" : "p.heads_together"};
#for n in 0..2
  var dots${n} = vec4f();
#end
  for (var h = 0u; h < heads; h++) {
    var own = vec2f();
#for o in 0..4
    let at${o} = h * ${2 * LANES}u + column${o} / 4u;
    let q${o} = mat2x4f(queries[at${o}], queries[at${o} + 1u]);
    own += vec2(dot8(q${o}, widen_keys(key0_${o})), dot8(q${o}, widen_keys(key1_${o})));
#end
#for n in 0..2
    dots${n} = select(dots${n}, vec4(own[${n}]), vec4(0u, 1u, 2u, 3u) == vec4(h));
#end
  }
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
  if column == 0u {
    totals[team] = (weight0 + weight1 + weight2 + weight3 + weight4 + weight5 + weight6 + weight7)${USED};
  }
  for (var h = 0u; h < heads; h++) {
    var mix = widen_values(value0) * of_head(weight0, h);
#for i in 1..8
    mix += widen_values(value${i}) * of_head(weight${i}, h);
#end
    workgroupBarrier();
    // An empty cache may hold anything.
    parts[2u * thread] = select(vec4f(), mix[0], cached > 0u);
    parts[2u * thread + 1u] = select(vec4f(), mix[1], cached > 0u);
    workgroupBarrier();
    let head = first_head + h;
    if 4u * thread < D && head <= last_head {
      var total = of_head(new_weight, h);
      var sum = select(vec4f(), total * new_value, new_key < KEYS);
#for t in 0..TEAMS
      sum += parts[${2 * t * LANES}u + thread];
      total += totals[${t}]${HEADS == 1 ? "" : "[h]"};
#end
#if has_partials
      partials_store4(partials_at(sequence, head, split, 4u * thread), 4, sum);
      if thread == 0u {
        partials_store4(partials_at(sequence, head, split, ${(D + 3) / 4 * 4}u), 4,
                        vec2(of_head(vec4(largest), h), total).xyxy);
      }
#else
      out_store4(out_at(sequence, 0u, head, 4u * thread), left(D, 4u * thread), sum / total);
#end
    }
  }
}
