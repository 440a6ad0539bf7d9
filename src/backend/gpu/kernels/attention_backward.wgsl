// Attention's gradients in f32 registers, with the probabilities recomputed. One launch keeps
// queries and makes d_q; another, BY_KEYS, keeps keys and makes d_k and d_v. So no sums are shared.

#include "include/attention_registers.wgsl"
#include "include/attention_gradient.wgsl"

#define KEPT_1 BY_KEYS ? "k" : "q"
#define KEPT_2 BY_KEYS ? "v" : "d_out"
#define STREAMED_1 BY_KEYS ? "q" : "k"
#define STREAMED_2 BY_KEYS ? "d_out" : "v"
#include "include/row_tile.wgsl" X=KEPT_1, COUNT=ROWS, STAGED=STAGE_RESIDENT
#include "include/row_tile.wgsl" X=KEPT_2, COUNT=ROWS, STAGED=STAGE_RESIDENT
#include "include/row_tile.wgsl" X=STREAMED_1, COUNT=BLOCK, STAGED=1
#include "include/row_tile.wgsl" X=STREAMED_2, COUNT=BLOCK, STAGED=1
#include "include/row_scores.wgsl" NAME="q_dot_k", RESIDENT=KEPT_1, STREAMED=STREAMED_1
#include "include/row_scores.wgsl" NAME="d_out_dot_v", RESIDENT=KEPT_2, STREAMED=STREAMED_2
#include "include/row_sums.wgsl" NAME="from_scores", STREAMED=STREAMED_1, OUT="d_${KEPT_1}"
#if BY_KEYS
  #include "include/row_sums.wgsl" NAME="from_weights", STREAMED="d_out", OUT="d_v"
#end

// Turns [resident][streamed] into [query][key].
#define BY_QUERY BY_KEYS ? "transpose" : ""

fn add_block(first_row: u32, block: u32, thread: u32) {
  let y = thread / ACROSS;
  let x = thread % ACROSS;
  stage_${STREAMED_1}(block, thread);
  stage_${STREAMED_2}(block, thread);
  workgroupBarrier();

  let query = ${BY_KEYS ? "block + 4u * x" : "first_row + 4u * y"};
  let key = ${BY_KEYS ? "first_row + 4u * y" : "block + 4u * x"};
  let scores = BY_QUERY(q_dot_k(y, x));
  let d_weights = BY_QUERY(d_out_dot_v(y, x));
#for i in 0..4
  let g${i} = gradient(query + ${i}u, key, query_statistics(query + ${i}u), scores[${i}],
                       d_weights[${i}], kept4(query + ${i}u, key));
#end
  let d_scores = mat4x4f(g0.d_scores, g1.d_scores, g2.d_scores, g3.d_scores);
#if BY_KEYS
  share_from_scores_weights(y, x, d_scores);
  share_from_weights_weights(y, x, mat4x4f(g0.weights, g1.weights, g2.weights, g3.weights));
  workgroupBarrier();
  add_to_from_weights(y, x);
#else
  share_from_scores_weights(y, x, transpose(d_scores));
  workgroupBarrier();
#end
  add_to_from_scores(y, x);
  workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let work = choose_work(group);
  stage_${KEPT_1}(work.first_row, thread);
  stage_${KEPT_2}(work.first_row, thread);
  let row = work.first_row + thread / ACROSS * 4u;

#if BY_KEYS
  for (var shared_by = 0u; shared_by < p.group_size; shared_by++) {
    head = work.head + shared_by;
    for (var block = first_query(work.first_row); block < p.queries; block += BLOCK) {
      add_block(work.first_row, block, thread);
    }
  }
  write_from_scores(row, p.keys, head / p.group_size, thread % ACROSS, vec4(p.scale));
  write_from_weights(row, p.keys, head / p.group_size, thread % ACROSS, vec4(1.0));
#else
  for (var block = 0u; block < key_end(work.first_row + ROWS, work.keys); block += BLOCK) {
    add_block(work.first_row, block, thread);
  }
  write_from_scores(row, p.queries, head, thread % ACROSS, vec4(p.scale));
#end
}
