// Layer norm or RMS norm of rows of any length.

#include "include/row_moments.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let moments = row_moments(team, thread);
  FOR_COLUMNS {
    let count = left(p.columns, column);
    var result = times_gain(normalised(team.row, column, moments), column);
#if has_bias
    result += bias_load8(bias_at(column), count);
#end
    out_store8(out_at(team.row, column), count, result);
  }
}
