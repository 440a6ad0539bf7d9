// One new token's attention over the paged cache, which it also joins. The keys are cut into
// p.splits runs, a workgroup each. A team of LANES threads reads STEPS keys, eight columns a thread,
// with no loop between the loads. With several splits the result is left in `partials`
// (B, H, splits, ·): the weighted sum of values and, after it, the largest score and the total weight.

#include "include/octets.wgsl"
#include "include/pages.wgsl"
#if has_turns
  #include "include/rotation.wgsl"
#end
#define THREADS 256
#define TEAMS THREADS / LANES
// With shuffles in place of barriers, this kernel takes 1.6 times as long on an H200.
#define SHUFFLE_WIDTH 1
#include "include/team_reduce.wgsl" NAME="team_sums", TYPE="vec4f", COMBINE="a + b"
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="f32", COMBINE="a + b"

var<workgroup> team_mixes: array<vec4f, ${2 * THREADS}>;
var<workgroup> team_totals: array<vec2f, TEAMS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let head = group % p.heads;
  let split = group / p.heads % p.splits;
  let sequence = group / p.heads / p.splits;
  let key_head = head / p.group_size;
  let team = thread / LANES;
  let column = thread % LANES * 8u;
  let count = left(D, column);

  let cached = u32(max(lengths_load(lengths_at(sequence)), 0));
  var q = q_load8(q_at(sequence, 0u, head, column), count);
  var new_key = k_load8(k_at(sequence, 0u, key_head, column), count);
#if has_turns
  let across = (column + ${D / 2}u) % D;
  let q_across = q_load8(q_at(sequence, 0u, head, across), count);
  let key_across = k_load8(k_at(sequence, 0u, key_head, across), count);
  #for i in 0..2
  let turns${i} = turns_load4(turns_at(column % ${D / 2}u + ${4 * i}u), 4);
  #end
#end
  let new_value = v_load8(v_at(sequence, 0u, key_head, column), count);
  let first = split * ${TEAMS * STEPS}u + team;
#for i in 0..STEPS
  let slot${i} = slot_of(sequence, first + ${i * TEAMS}u);
#end
#for i in 0..STEPS
  let count${i} = select(0, count, first + ${i * TEAMS}u < cached);
  let key${i} = keys_load8(keys_at(key_head, slot${i}, column), count${i});
  let value${i} = values_load8(values_at(key_head, slot${i}, column), count${i});
#end

#if has_turns
  #for i in 0..8
  {
    let turn = rotor(cached, turns${i / 4}[${i % 4}]) * vec2(1.0, select(1.0, -1.0, column < ${D / 2}u));
    q[${i / 4}][${i % 4}] = dot(turn, vec2(q[${i / 4}][${i % 4}], q_across[${i / 4}][${i % 4}]));
    new_key[${i / 4}][${i % 4}] = dot(turn, vec2(new_key[${i / 4}][${i % 4}], key_across[${i / 4}][${i % 4}]));
  }
  #end
#end
  q *= p.scale * log2_e;

  // The first team of the first split takes the new token, which no one reads from the cache.
  let owns_new = first == 0u;
  let new_score = select(lowest, team_sum(dot8(q, new_key), thread), owns_new);
  var largest = new_score;
#for n in 0..STEPS / 4
  let seen${n} = first + vec4(${4 * n}u, ${4 * n + 1}u, ${4 * n + 2}u, ${4 * n + 3}u) * TEAMS < vec4(cached);
  let scores${n} = team_sums(vec4(dot8(q, key${4 * n}), dot8(q, key${4 * n + 1}),
                                  dot8(q, key${4 * n + 2}), dot8(q, key${4 * n + 3})), thread);
  largest = max(largest, max_of(select(vec4(lowest), scores${n}, seen${n})));
#end

  var total = select(0.0, exp2(new_score - largest), owns_new);
  var mix = new_value * total;
#for n in 0..STEPS / 4
  let weights${n} = select(vec4(0.0), exp2(scores${n} - largest), seen${n});
  total += sum_of(weights${n});
  #for i in 0..4
  mix += value${4 * n + i} * weights${n}[${i}];
  #end
#end
  team_mixes[2u * thread] = mix[0];
  team_mixes[2u * thread + 1u] = mix[1];
  if column == 0u { team_totals[team] = vec2(largest, total); }

  if owns_new && head % p.group_size == 0u {
    let slot = slot_of(sequence, cached);
    keys_store8(keys_at(key_head, slot, column), count, new_key);
    values_store8(values_at(key_head, slot, column), count, new_value);
  }
  workgroupBarrier();
  if 4u * thread >= D { return; }

  var overall = vec2(f32(lowest), 0.0);
#for t in 0..TEAMS
  overall.x = max(overall.x, team_totals[${t}].x);
#end
  var sum = vec4f();
#for t in 0..TEAMS
  {
    let shrink = exp2(team_totals[${t}].x - overall.x);
    overall.y += shrink * team_totals[${t}].y;
    sum += shrink * team_mixes[${2 * t * LANES}u + thread];
  }
#end
#if has_partials
  partials_store4(partials_at(sequence, head, split, 4u * thread), 4, sum);
  if thread == 0u {
    partials_store4(partials_at(sequence, head, split, ${(D + 3) / 4 * 4}u), 4, overall.xyxy);
  }
#else
  out_store4(out_at(sequence, 0u, head, 4u * thread), left(D, 4u * thread), sum / overall.y);
#end
}
