// Softmax, or its LOG, of rows of any length.

#include "include/row_softmax.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let totals = row_max_and_sum(team, thread);
  let sum = select(totals.y, 1.0, totals.y == 0.0);
#if out_width == 1
  // Rows that are not aligned are written one entry at a time, so neighbours go to neighbours.
  for (var column = team.start / 8u; column < team.columns; column += LANES) {
    let shifted = x_load(x_at(team.row, column)) - totals.x;
    out_store(out_at(team.row, column), ${LOG ? "shifted - log(sum)" : "exp(shifted) * (1.0 / sum)"});
  }
#else
  FOR_COLUMNS {
    let count = left(p.columns, column);
    let shifted = x_load8(x_at(team.row, column), count) - splat8(totals.x);
    let result = ${LOG ? "shifted - splat8(log(sum))" : "exp8(shifted) * (1.0 / sum)"};
    out_store8(out_at(team.row, column), count, result);
  }
#end
}
