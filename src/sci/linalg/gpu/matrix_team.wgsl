// For kernels that give each matrix `a`, of p.rows and p.columns, to a team of LANES threads.

#define THREADS max(LANES, 256)
#include "linalg/gpu/number.wgsl"
#include "linalg/gpu/matrix.wgsl" NAME="a", WRITTEN=1

struct Team {
  matrix: u32,
  lane: u32,
  // A team past the last matrix has none of either, but still meets the others at barriers.
  rows: u32,
  columns: u32,
}

fn join_team(id: vec3u, thread: u32) -> Team {
  let matrix = group_index(id) * ${THREADS / LANES}u + thread / LANES;
  let present = u32(matrix < p.batch);
  return Team(min(matrix, p.batch - 1u), thread % LANES, present * p.rows, present * p.columns);
}

// How many entries lie below and to the right of (k, k), and where one of them is.
fn trailing_count(team: Team, k: u32) -> u32 {
  return select(0u, (p.rows - k - 1u) * (p.columns - k - 1u), team.rows > 0u);
}

fn trailing_place(k: u32, entry: u32) -> vec2u {
  let height = p.rows - k - 1u;
  return vec2(entry % height, entry / height) + k + 1u;
}
