// For kernels that give each row of p.columns entries to a team of LANES threads.

#define THREADS max(LANES, 256)
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="vec2f", COMBINE="a + b"

struct Team {
  row: u32,
  // A team past the last row has no columns, but still meets the others at barriers.
  columns: u32,
  // The thread's first group of eight columns; its others follow 8 * LANES apart.
  start: u32,
}

fn join_team(id: vec3u, thread: u32) -> Team {
  let row = group_index(id) * ${THREADS / LANES}u + thread / LANES;
  return Team(min(row, p.rows - 1u), select(0u, p.columns, row < p.rows), thread % LANES * 8u);
}

#define FOR_COLUMNS "for (var column = team.start; column < team.columns; column += ${8 * LANES}u)"

#include "include/octets.wgsl"
