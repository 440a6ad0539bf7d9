// For kernels whose team holds its row in registers: QUADS groups of four columns a thread.

#include "include/row_team.wgsl"

fn column_of(team: Team, quad: u32) -> u32 {
  return team.start / 2u + quad * ${4 * LANES}u;
}

fn count_of(team: Team, quad: u32) -> i32 {
  return left(team.columns, column_of(team, quad));
}

// One thread of each team that has a row.
fn leads(team: Team) -> bool {
  return team.start == 0u && team.columns > 0u;
}
