// Repeats a panel's p.count swaps, from row p.first on, in the columns outside it. A thread has one.

#include "linalg/gpu/number.wgsl"
#include "linalg/gpu/matrix.wgsl" NAME="a", WRITTEN=1

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = group_index(id) * 64u + thread;
  let matrix = index / p.columns;
  let j = index % p.columns;
  if matrix >= p.batch || p.origin + j - p.first < p.count { return; }
  for (var k = 0u; k < p.count; k++) {
    let other = min(u32(pivots_load(pivots_at(matrix, k))), p.rows - 1u);
    let rising = a_get(matrix, other, j);
    a_set(matrix, other, j, a_get(matrix, p.first + k, j));
    a_set(matrix, p.first + k, j, rising);
  }
}
