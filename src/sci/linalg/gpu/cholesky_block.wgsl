// a = uᴴ u for the upper triangle of a small matrix. Rows are divided by their pivots' roots only
// at the end, so an exactly singular matrix meets no rounded root.

#include "linalg/gpu/matrix_team.wgsl"

// Or 0 unless it is positive and finite.
fn pivot_of(matrix: u32, k: u32) -> f32 {
  let pivot = parts(a_get(matrix, k, k)).x;
  return select(0.0, pivot, bitcast<u32>(pivot) - least_normal_bits < infinity_bits - least_normal_bits);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let matrix = team.matrix;
  for (var k = 0u; k < p.rows; k++) {
    let pivot = pivot_of(matrix, k);
    let count = select(0u, trailing_count(team, k), pivot > 0.0);
    for (var entry = team.lane; entry < count; entry += LANES) {
      let at = trailing_place(k, entry);
      if at.x > at.y { continue; }
      let factor = over(conjugate(a_get(matrix, k, at.x)), from_real(pivot));
      a_set(matrix, at.x, at.y, a_get(matrix, at.x, at.y) - times(factor, a_get(matrix, k, at.y)));
    }
    storageBarrier();
  }
  for (var i = team.lane; i < team.rows; i += LANES) {
    let size = root(pivot_of(matrix, i));
    a_set(matrix, i, i, from_real(size));
    for (var j = i + 1u; j < p.columns; j++) {
      a_set(matrix, i, j, select(Number(), quotient(a_get(matrix, i, j), size), size > 0.0));
    }
  }
}
