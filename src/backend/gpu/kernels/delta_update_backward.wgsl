// The gradients of delta_update.wgsl's three inputs, from one read of each.

#include "include/held_row.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let beta = controls_load(controls_at(team.row, 0u));
#include "include/unit_direction.wgsl"

  // The gradient of k and its part along k, both without their factor beta.
#for q in 0..QUADS
  var d_k${q} = vec4f();
#end
  var d_k_along = 0.0;
  var d_beta = 0.0;
  for (var channel = 0u; channel < p.channels; channel++) {
    let value = controls_load(controls_at(team.row, 1u + channel));
    var sums = vec2f();
#for q in 0..QUADS
    let x${q} = state_load4(state_at(team.row, channel, column_of(team, ${q}u)), count_of(team, ${q}u));
    let g${q} = d_out_load4(d_out_at(team.row, channel, column_of(team, ${q}u)), count_of(team, ${q}u));
    sums += vec2(dot(k${q}, x${q}), dot(k${q}, g${q}));
#end
    sums = team_sum(sums, thread);
    let gap = value - sums.x;
    let d_value = beta * sums.y;
    d_beta += sums.y * gap;
    d_k_along += sums.y * (gap - sums.x);
#for q in 0..QUADS
    d_k${q} += g${q} * gap - x${q} * sums.y;
    d_state_store4(d_state_at(team.row, channel, column_of(team, ${q}u)), count_of(team, ${q}u), g${q} - d_value * k${q});
#end
    if leads(team) { d_controls_store(d_controls_at(team.row, 1u + channel), d_value); }
  }

  if leads(team) { d_controls_store(d_controls_at(team.row, 0u), d_beta); }
#for q in 0..QUADS
  d_direction_store4(d_direction_at(team.row, column_of(team, ${q}u)), count_of(team, ${q}u),
                     (d_k${q} - d_k_along * k${q}) * (beta * scale));
#end
}
