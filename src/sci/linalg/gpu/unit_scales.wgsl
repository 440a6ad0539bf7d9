// The power of two that brings each magnitude near 1.

#include "linalg/gpu/number.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = group_index(id) * 64u + thread;
  if i < p.batch { sizes_store(sizes_at(i), unit_scale(magnitude_bits(sizes_load(sizes_at(i))))); }
}
