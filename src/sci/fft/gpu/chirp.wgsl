// The kernel Chirp.
#include "fft/gpu/roots.wgsl"

// k² modulo p.circle, a bit at a time, since the square needs more than 32.
fn wrapped_square(k: u32) -> u32 {
  var square = 0u;
  for (var bit = 1u << 29u; bit != 0u; bit >>= 1u) {
    square = (2u * square + select(0u, k, (k & bit) != 0u)) % p.circle;
  }
  return square;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let k = group_index(id) * 256u + thread;
  if k >= p.padded { return; }
  let offset = min(k, p.padded - k);
  var value = vec2f();
  if offset < p.circle / 2u { value = root(wrapped_square(offset), p.circle, p.circle_step); }
  if k < p.circle / 2u { chirp_store(chirp_at(k), value); }
  taps_store(taps_at(k), conjugate(value));
}
