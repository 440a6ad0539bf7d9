// For each query, what the backward kernels need: its log-sum-exp in units of log 2, and the dot
// product of its output with that output's gradient.

#include "include/row_team.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let head = team.row % p.heads;
  let query = team.row / p.heads % p.queries;
  let sequence = team.row / p.heads / p.queries;
  var overlap = 0.0;
  FOR_COLUMNS {
    let count = left(p.columns, column);
    overlap += dot8(out_load8(out_at(sequence, query, head, column), count),
                    d_out_load8(d_out_at(sequence, query, head, column), count));
  }
  overlap = team_sum(vec2(overlap, 0.0), thread).x;
  if team.start == 0u && team.columns > 0u {
    let log_sum = log_sum_exp_load(log_sum_exp_at(sequence, head, query)) * log2_e;
    statistics_store4(statistics_at(sequence, head, query, 0u), 2, vec4(log_sum, overlap, 0.0, 0.0));
  }
}
