// QR of a small matrix or a panel. It leaves r in a's upper triangle, and the reflections in v and
// inverse_taus; one that does nothing has v = 0. If there is a q, the identity, it becomes their product.

#include "linalg/gpu/matrix_team.wgsl"
#include "linalg/gpu/matrix.wgsl" NAME="v", WRITTEN=1
#include "linalg/gpu/matrix.wgsl" NAME="inverse_taus", WRITTEN=1
#include "include/team_reduce.wgsl" NAME="team_max", TYPE="u32", COMBINE="max(a, b)"
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="f32", COMBINE="a + b"
#include "include/team_reduce.wgsl" NAME="column_sum", TYPE="Number", COMBINE="a + b", LANES=SHARE
#include "linalg/gpu/reflection.wgsl" NAME="a"
#if has_q
  #include "linalg/gpu/matrix.wgsl" NAME="q", WRITTEN=1
  #include "linalg/gpu/reflection.wgsl" NAME="q"
#end

// Makes the reflection that clears column k below the diagonal, and returns 1 / τ.
fn make_reflection(team: Team, thread: u32, k: u32) -> Number {
  let matrix = team.matrix;
  var largest = 0u;
  for (var i = k + team.lane; i < team.rows; i += LANES) {
    largest = max(largest, larger_bits(a_get(matrix, i, k)));
  }
  let exponent = unit_exponent(team_max(largest, thread));
  let scale = power_of_two(exponent);
  var squares = 0.0;
  for (var i = k + 1u + team.lane; i < team.rows; i += LANES) {
    squares += squared(a_get(matrix, i, k) * scale);
  }
  let tail = team_sum(squares, thread);
  let alpha = a_get(matrix, k, k) * scale;
  let acts = max(magnitude_bits(tail), magnitude_bits(parts(alpha).y)) >= least_normal_bits;
  let size = root(squared(alpha) + tail);
  let beta = from_real(select(size, -size, parts(alpha).x >= 0.0));

  for (var i = k + team.lane; i < team.rows; i += LANES) {
    let entry = select(over(a_get(matrix, i, k) * scale, alpha - beta), from_real(1.0), i == k);
    v_set(matrix, i, k, select(Number(), entry, acts));
  }
  storageBarrier();
  let inverse_tau = select(from_real(1.0), over(beta, beta - alpha), acts);
  if team.lane == 0u && team.rows > 0u {
    inverse_taus_set(matrix, k, 0u, inverse_tau);
    if acts { a_set(matrix, k, k, beta * power_of_two(-exponent)); }
  }
  return inverse_tau;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let count = min(p.rows, p.columns);
  for (var k = 0u; k < count; k++) {
    reflect_a(team, thread, k, conjugate(make_reflection(team, thread, k)), k + 1u, p.columns);
    storageBarrier();
  }
#if has_q
  for (var done = 0u; done < count; done++) {
    let k = count - 1u - done;
    reflect_q(team, thread, k, inverse_taus_get(team.matrix, k, 0u), k, p.q_columns);
    storageBarrier();
  }
#end
}
