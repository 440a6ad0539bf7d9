// Attention's gradients in f32 registers, with the probabilities recomputed. One launch keeps
// queries and makes d_q; another, BY_KEYS, keeps keys and makes d_k and d_v. So no sums are shared.

#include "include/attention_registers.wgsl"
#include "include/attention_gradient.wgsl"

#define KEPT_1 BY_KEYS ? "k" : "q"
#define KEPT_2 BY_KEYS ? "v" : "d_out"
#define STREAMED_1 BY_KEYS ? "q" : "k"
#define STREAMED_2 BY_KEYS ? "d_out" : "v"
#include "include/row_tile.wgsl" X=STREAMED_1
#include "include/row_tile.wgsl" X=STREAMED_2
#include "include/row_scores.wgsl" NAME="q_dot_k", KEPT=KEPT_1, STREAMED=STREAMED_1
#include "include/row_scores.wgsl" NAME="d_out_dot_v", KEPT=KEPT_2, STREAMED=STREAMED_2
#include "include/row_sums.wgsl" NAME="from_scores", STREAMED=STREAMED_1, OUT="d_${KEPT_1}"
#if BY_KEYS
  #include "include/row_sums.wgsl" NAME="from_weights", STREAMED="d_out", OUT="d_v"
#end

fn add_block(block: u32, thread: u32) {
  workgroupBarrier();
  stage_${STREAMED_1}(block, thread);
  stage_${STREAMED_2}(block, thread);
  workgroupBarrier();
  for (var run = 0u; run < BLOCK; run += LANES) {
    let ${BY_KEYS ? "key" : "query"} = kept_row(0u);
    let ${BY_KEYS ? "query" : "key"} = block + streamed_row(run, 0u);
    let g = gradient(query, key, query_statistics(query), q_dot_k(run, thread),
                     d_out_dot_v(run, thread), kept4(query, key));
#if BY_KEYS
    add_to_from_weights(run, g.weights, thread);
#end
    add_to_from_scores(run, g.d_scores, thread);
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let work = choose_work(group);
  join_team(work.first_row, thread);
  keep_${KEPT_1}();
  keep_${KEPT_2}();

#if BY_KEYS
  for (var shared_by = 0u; shared_by < p.group_size; shared_by++) {
    head = work.head + shared_by;
    for (var block = first_query(work.first_row); block < p.queries; block += BLOCK) {
      add_block(block, thread);
    }
  }
  scale_from_scores(vec4(p.scale));
  write_from_scores(p.keys, head / p.group_size);
  write_from_weights(p.keys, head / p.group_size);
#else
  for (var block = 0u; block < key_end(work.first_row + ROWS, work.keys); block += BLOCK) {
    add_block(block, thread);
  }
  scale_from_scores(vec4(p.scale));
  write_from_scores(p.queries, head);
#end
}
