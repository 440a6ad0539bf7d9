// Uniform or NORMAL draws, four a thread.

#include "include/philox.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = (group_index(id) * 256u + thread) * 4u;
  if i >= p.size { return; }
  var draws = unit_uniform(philox(p.first_block + i / 4u, 0u, key_load4(key_at(0u), 4)));
#if NORMAL
  // A GPU's log is off by up to 2^-21 near 1, which the square root would magnify.
  let radius = sqrt(-2.0 * vec2(log1p(-draws.x), log1p(-draws.z)));
  let angle = 6.2831853 * (draws.yw - 0.5);
  draws = radius.xxyy * vec4(cos(angle), sin(angle)).xzyw;
#end
  out_store4(out_at(i), left(p.size, i), p.shift + p.scale * draws);
}

#include "include/math.wgsl" T="f32"
