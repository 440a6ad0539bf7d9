// Softmax, or its LOG, of rows of any length.

#include "include/row_softmax.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let totals = row_max_and_sum(team, thread);
  let sum = select(totals.y, 1.0, totals.y == 0.0);
  FOR_COLUMNS {
    let count = left(p.columns, column);
    let shifted = x_load8(x_at(team.row, column), count) - splat8(totals.x);
    let result = ${LOG ? "shifted - splat8(log(sum))" : "exp8(shifted) * (1.0 / sum)"};
    out_store8(out_at(team.row, column), count, result);
  }
}
