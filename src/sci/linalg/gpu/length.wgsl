// LANES threads find a vector's length. They sum its squares at three scales at once, and use the
// sum that neither overflowed nor vanished.

#define THREADS 256
#include "linalg/gpu/number.wgsl"
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="vec3f", COMBINE="a + b"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = group_index(id) * ${THREADS / LANES}u + thread / LANES;
  let outer = team / p.inner;
  let count = select(0u, p.count, outer < p.batch);
  var sums = vec3f();
  for (var first = thread % LANES * 4u; first < count; first += ${16 * LANES}u) {
#for load in 0..4
    let i${load} = first + ${4 * LANES * load}u;
    let x${load} = x_load4(x_at(outer, team % p.inner, i${load}), left(count, i${load}));
#end
#for load in 0..4
    let raised${load} = x${load} * p.raise;
    let lowered${load} = x${load} * p.lower;
    sums += vec3(dot(raised${load}, raised${load}), dot(x${load}, x${load}), dot(lowered${load}, lowered${load}));
#end
  }
  sums = team_sum(sums, thread);

  var chosen = vec2(sums.y, 1.0);
  if magnitude_bits(sums.y) < magnitude_bits(0x1p-60f) { chosen = vec2(sums.x, 1.0 / p.raise); }
  if magnitude_bits(sums.y) > magnitude_bits(0x1p120f) { chosen = vec2(sums.z, 1.0 / p.lower); }
  let size = select(chosen.x, root(chosen.x) * chosen.y, magnitude_bits(chosen.x) < infinity_bits);
  if thread % LANES == 0u && count > 0u { lengths_store(lengths_at(outer, team % p.inner), size); }
}
