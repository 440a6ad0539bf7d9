// Flash attention in f32 registers. Each row keeps its softmax relative to a reference that may lag
// behind its maximum, so that its sums are seldom rescaled.

#include "include/attention_registers.wgsl"
#include "include/row_tile.wgsl" X="k"
#include "include/row_tile.wgsl" X="v"
#include "include/row_scores.wgsl" NAME="q_dot_k", KEPT="q", STREAMED="k"
#include "include/row_sums.wgsl" NAME="mixed", STREAMED="v", OUT="out"
#include "include/by_kept_row.wgsl" NAME="largest_by_row", COMBINE="max(a, b)"
#include "include/by_kept_row.wgsl" NAME="total_by_row", COMBINE="a + b"
#if has_cached_keys
  #include "include/fill_cache.wgsl"
#end

const headroom = 6.0;  // in units of log 2, as scores are here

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
  join_team(work.first_row, thread);
  keep_q();
  let query = kept_row(0u);

  // By kept row, of which the first is this lane's query.
  var reference = vec4f(lowest);
  var own_total = 0.0;
  for (var block = 0u; block < key_end(work.first_row + ROWS, work.keys); block += BLOCK) {
    workgroupBarrier();
    stage_k(block, thread);
    stage_v(block, thread);
    workgroupBarrier();
    for (var run = 0u; run < BLOCK; run += LANES) {
      let key = block + streamed_row(run, 0u);
      let scores = if_visible(q_dot_k(run, thread) * (p.scale * log2_e), query, key, lowest);
      let largest = largest_by_row(max_of(scores), thread);
      if any(largest > reference + headroom) {
        let raised = max(reference, largest);
        let shrink = exp2(reference - raised);
        scale_mixed(shrink);
        own_total *= shrink[0];
        reference = raised;
      }
      // While a row has seen no key, its hidden scores must not come out as exp(0).
      let weights = exp2(scores - select(reference[0], 0.0, reference[0] == lowest));
      own_total += sum_of(weights);
      add_to_mixed(run, weights * kept4(query, key), thread);
    }
  }

  let total = total_by_row(own_total, thread);
  scale_mixed(select(1.0 / total, vec4(0.0), total == vec4(0.0)));
  write_mixed(p.queries, head);
#if has_log_sum_exp
  if lane < 4u && query < p.queries {
    log_sum_exp_store(log_sum_exp_at(sequence, head, query),
                      select((reference[0] + log2(total[0])) / log2_e, 0.0, total[0] == 0.0));
  }
#end
}
