// The gradient of delta_controls.wgsl with respect to x.

#include "include/held_row.wgsl"
#include "include/control_heads.wgsl"
#include "include/control_shares.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
#for q in 0..QUADS
  let x${q} = x_load4(x_at(team.row, column_of(team, ${q}u)), count_of(team, ${q}u));
  #if has_addend
  var sum${q} = addend_load4(addend_at(team.row, column_of(team, ${q}u)), count_of(team, ${q}u));
  #else
  var sum${q} = vec4f();
  #end
#end

  var pull = 0.0;
#for head in 0..2
  #if has_weight${head}
  for (var row = 0u; row < p.outputs${head}; row++) {
    let shares = shares_of(team.row, first_output${head}() + row);
    pull += shares.z;
    #for q in 0..QUADS
    sum${q} += shares.y * folded${head}(row, column_of(team, ${q}u), count_of(team, ${q}u));
    #end
  }
  #end
#end

#for q in 0..QUADS
  d_x_store4(d_x_at(team.row, column_of(team, ${q}u)), count_of(team, ${q}u), sum${q} - pull * x${q});
#end
}
