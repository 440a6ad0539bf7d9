// X + beta k (v - kᵀ X)ᵀ: a team a token, one channel at a time.

#include "include/held_row.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let beta = controls_load(controls_at(team.row, 0u));
#include "include/unit_direction.wgsl"

  for (var channel = 0u; channel < p.channels; channel++) {
    let value = controls_load(controls_at(team.row, 1u + channel));
    var present = 0.0;
#for q in 0..QUADS
    let x${q} = state_load4(state_at(team.row, channel, column_of(team, ${q}u)), count_of(team, ${q}u));
    present += dot(k${q}, x${q});
#end
    let change = beta * (value - team_sum(vec2(present, 0.0), thread).x);
#for q in 0..QUADS
    out_store4(out_at(team.row, channel, column_of(team, ${q}u)), count_of(team, ${q}u), x${q} + change * k${q});
#end
  }
}
