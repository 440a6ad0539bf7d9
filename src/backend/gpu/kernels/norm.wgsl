// Layer norm or RMS norm of rows of any length.

#include "include/row_moments.wgsl"
#if has_bias
  #include "include/row_octets.wgsl" X="bias", BY_ROW=0
#end

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
#if has_bias
  hold_bias(team);
#end
  let moments = row_moments(team, thread);
  FOR_OCTETS {
    let result = times_gain(normalised(team, n, moments), team, n)${has_bias ? " + bias_octet(team, n)" : ""};
    out_store8(out_at(team.row, octet_column(team, n)), octet_count(team, n), result);
  }
}
