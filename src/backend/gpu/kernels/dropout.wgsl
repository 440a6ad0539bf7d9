// out = dropout(x) + residual, eight elements a thread.

#include "include/dropout.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = (group_index(id) * 256u + thread) * 8u;
  if i >= p.size { return; }
  let count = left(p.size, i);
  let x = x_load8(x_at(i), count);
  let factors = dropout_factors(p.first_block + i / 8u, 0u);
  var result = mat2x4f(select(vec4(0.0), x[0] * factors[0], factors[0] != vec4(0.0)),
                       select(vec4(0.0), x[1] * factors[1], factors[1] != vec4(0.0)));
#if has_residual
  result += residual_load8(residual_at(i), count);
#end
  out_store8(out_at(i), count, result);
}
