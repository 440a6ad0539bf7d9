// The kernel Twist. A thread takes a term and its mirror image.
#include "fft/gpu/roots.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let pair = group_index(id) * 256u + thread;
  if pair >= p.pairs { return; }
  let row = pair / (p.half / 2u + 1u);
  let k = pair % (p.half / 2u + 1u);
  let wraps = k == 0u && p.lengthens != 0u;
  let is_real = k == 0u && p.lengthens == 0u;
  let signs = vec2(1.0, select(p.input_sign, 0.0, is_real));
  let a = x_load(x_at(row, k, 0u)) * signs;
  let b = x_load(x_at(row, select(p.half - k, 0u, wraps), 0u)) * signs;
  let turn = root(k, p.circle, p.circle_step);
  let scales = vec2(p.real_scale, p.imaginary_scale);
  out_store(out_at(row, k, 0u), twist(a, b, turn) * scales);
  if !is_real { out_store(out_at(row, p.half - k, 0u), twist(b, a, -conjugate(turn)) * scales); }
}
