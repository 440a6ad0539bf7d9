// The gradient of a norm with respect to x. Saves each row's moments for norm_gain_backward.wgsl.

#include "include/row_moments.wgsl"

fn d_normalised(row: u32, column: u32) -> mat2x4f {
  return times_gain(d_out_load8(d_out_at(row, column), left(p.columns, column)), column);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let moments = row_moments(team, thread);

  var sums = vec2f();
  FOR_COLUMNS {
    let d = d_normalised(team.row, column);
    sums += vec2(${CENTRED ? "sum8(d)" : "0.0"}, dot8(d, normalised(team.row, column, moments)));
  }
  let means = team_sum(sums, thread) / f32(p.columns);

  FOR_COLUMNS {
    let count = left(p.columns, column);
    let along_x = normalised(team.row, column, moments) * means.y;
    var result = (d_normalised(team.row, column) - splat8(means.x) - along_x) * moments.y;
#if has_addend
    result += addend_load8(addend_at(team.row, column), count);
#end
    d_x_store8(d_x_at(team.row, column), count, result);
  }
#if has_saved
  if team.start == 0u && team.columns > 0u {
    saved_store4(saved_at(team.row, 0u), 2, vec4(moments, 0.0, 0.0));
  }
#end
}
