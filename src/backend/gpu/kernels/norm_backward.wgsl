// The gradient of a norm with respect to x. Saves each row's moments for norm_gain_backward.wgsl.

#include "include/row_moments.wgsl"
#include "include/row_octets.wgsl" X="d_out", BY_ROW=1
#if has_addend
  #include "include/row_octets.wgsl" X="addend", BY_ROW=1
#end

fn d_normalised(team: Team, n: u32) -> mat2x4f {
  return times_gain(d_out_octet(team, n), team, n);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  hold_d_out(team);
#if has_addend
  hold_addend(team);
#end
  let moments = row_moments(team, thread);

  var sums = vec2f();
  FOR_OCTETS {
    let d = d_normalised(team, n);
    sums += vec2(${CENTRED ? "sum8(d)" : "0.0"}, dot8(d, normalised(team, n, moments)));
  }
  let means = team_sum(sums, thread) / f32(p.columns);

  FOR_OCTETS {
    let along_x = normalised(team, n, moments) * means.y;
    var result = (d_normalised(team, n) - splat8(means.x) - along_x) * moments.y;
#if has_addend
    result += addend_octet(team, n);
#end
    d_x_store8(d_x_at(team.row, octet_column(team, n)), octet_count(team, n), result);
  }
#if has_saved
  if team.start == 0u && team.columns > 0u {
    saved_store4(saved_at(team.row, 0u), 2, vec4(moments, 0.0, 0.0));
  }
#end
}
