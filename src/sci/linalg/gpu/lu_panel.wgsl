// LU with partial pivoting of a small matrix, or of a panel that starts at row p.first of a large
// one. FRACTION_FREE keeps what is left to eliminate multiplied by the last pivot's significand.

#include "linalg/gpu/matrix_team.wgsl"
#include "include/team_reduce.wgsl" NAME="team_best", TYPE="vec2u", COMBINE="select(a, b, b.x > a.x || (b.x == a.x && b.y < a.y))"

// The bits of the largest |re| + |im| in column k, and its row.
fn find_pivot(team: Team, k: u32, thread: u32) -> vec2u {
  var best = vec2(0u, k);
  for (var i = k + team.lane; i < team.rows; i += LANES) {
    let size = abs(parts(a_get(team.matrix, i, k)));
    let bits = magnitude_bits(size.x + size.y);
    if bits > best.x { best = vec2(bits, i); }
  }
  return team_best(best, thread);
}

fn divide_column(team: Team, k: u32, pivot: Number, is_zero: bool) {
  for (var i = k + 1u + team.lane; i < team.rows; i += LANES) {
    a_set(team.matrix, i, k, select(over(a_get(team.matrix, i, k), pivot), Number(), is_zero));
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let matrix = team.matrix;
  var carried = from_real(1.0);
  for (var k = 0u; k < min(p.rows, p.columns); k++) {
    let best = find_pivot(team, k, thread);
    let is_zero = best.x < least_normal_bits;
    if team.lane == 0u && team.rows > 0u { pivots_store(pivots_at(matrix, k), i32(p.first + best.y)); }
    for (var j = team.lane; j < team.columns; j += LANES) {
      let rising = a_get(matrix, best.y, j);
      a_set(matrix, best.y, j, a_get(matrix, k, j));
      a_set(matrix, k, j, select(rising, Number(), is_zero && j == k));
    }
    storageBarrier();
    let pivot = a_get(matrix, k, k);
    let count = select(trailing_count(team, k), 0u, is_zero);
#if FRACTION_FREE
    let scale = unit_scale(larger_bits(pivot));
    let significand = select(pivot * scale, carried, is_zero);
    for (var entry = team.lane; entry < count; entry += LANES) {
      let at = trailing_place(k, entry);
      let kept = times(significand, a_get(matrix, at.x, at.y));
      let removed = times(a_get(matrix, at.x, k) * scale, a_get(matrix, k, at.y));
      // A fused multiply-add would leave the rounding error of one of two equal products.
      let minor = select(kept - removed, Number(), all(kept == removed) && larger_bits(kept) < infinity_bits);
      a_set(matrix, at.x, at.y, over(minor, carried));
    }
    storageBarrier();
    divide_column(team, k, pivot, is_zero);
    for (var j = k + team.lane; j < team.columns; j += LANES) {
      a_set(matrix, k, j, over(a_get(matrix, k, j), carried));
    }
    carried = significand;
#else
    divide_column(team, k, pivot, is_zero);
    storageBarrier();
    for (var entry = team.lane; entry < count; entry += LANES) {
      let at = trailing_place(k, entry);
      let product = times(a_get(matrix, at.x, k), a_get(matrix, k, at.y));
      a_set(matrix, at.x, at.y, a_get(matrix, at.x, at.y) - product);
    }
#end
    storageBarrier();
  }
}
