// Flash attention in f32 registers: the softmax is kept up to date block by block.

#include "include/attention_registers.wgsl"
#include "include/row_tile.wgsl" X="q", COUNT=ROWS, STAGED=STAGE_RESIDENT
#include "include/row_tile.wgsl" X="k", COUNT=BLOCK, STAGED=1
#include "include/row_tile.wgsl" X="v", COUNT=BLOCK, STAGED=1
#include "include/row_scores.wgsl" NAME="q_dot_k", RESIDENT="q", STREAMED="k"
#include "include/row_sums.wgsl" NAME="mixed", STREAMED="v", OUT="out"
#include "include/team_reduce.wgsl" NAME="team_max", TYPE="vec4f", COMBINE="max(a, b)", LANES=ACROSS
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="vec4f", COMBINE="a + b", LANES=ACROSS
#if has_cached_keys
  #include "include/fill_cache.wgsl"
#end

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let work = choose_work(group${has_cached_keys ? " % attending_groups()" : ""});
#if has_cached_keys
  if group >= attending_groups() {
    fill_cache(work.first_row, thread);
    return;
  }
#end
  let y = thread / ACROSS;
  let x = thread % ACROSS;
  let query = work.first_row + 4u * y;
  stage_q(work.first_row, thread);

  // By query, in units of log 2.
  var largest = vec4f(lowest);
  var total = vec4f();
  for (var block = 0u; block < key_end(work.first_row + ROWS, work.keys); block += BLOCK) {
    stage_k(block, thread);
    stage_v(block, thread);
    workgroupBarrier();

    let key = block + 4u * x;
    var scores = q_dot_k(y, x) * (p.scale * log2_e);
    var raised = largest;
#for i in 0..4
    raised[${i}] = max(raised[${i}], max_of(if_visible(scores[${i}], query + ${i}u, key, lowest)));
#end
    raised = team_max(raised, thread);
    let shrink = exp2(largest - raised);
    largest = raised;
#for i in 0..4
    scores[${i}] = if_visible(exp2(scores[${i}] - largest[${i}]), query + ${i}u, key, 0.0);
    total[${i}] = total[${i}] * shrink[${i}] + sum_of(scores[${i}]);
    scores[${i}] *= kept4(query + ${i}u, key);
  #for o in 0..OWNED
    mixed[${o}][${i}] *= shrink[${i}];
  #end
#end
    share_mixed_weights(y, x, transpose(scores));
    workgroupBarrier();
    add_to_mixed(y, x);
    workgroupBarrier();
  }

  total = team_sum(total, thread);
  let sees_none = total == vec4(0.0);
  write_mixed(query, p.queries, head, x, select(1.0 / total, vec4(0.0), sees_none));
#if has_log_sum_exp
  if x == 0u {
    log_sum_exp_store4(log_sum_exp_at(sequence, head, query), left(p.queries, query),
                       select((largest + log2(total)) / log2_e, vec4(0.0), sees_none));
  }
#end
}
