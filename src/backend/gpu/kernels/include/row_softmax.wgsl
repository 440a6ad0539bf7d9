// The largest entry of a team's row of x, and the sum of exp(entry - largest), in one pass.

#include "include/row_team.wgsl"
#include "include/team_reduce.wgsl" NAME="team_max", TYPE="f32", COMBINE="max(a, b)"

fn row_max_and_sum(team: Team, thread: u32) -> vec2f {
  var largest = f32(lowest);
  var sum = 0.0;
  FOR_COLUMNS {
    let count = left(p.columns, column);
    let x = keep8(x_load8(x_at(team.row, column), count), count, lowest);
    let raised = max(largest, max8(x));
    sum = sum * exp(largest - raised) + sum8(keep8(exp8(x - splat8(raised)), count, 0.0));
    largest = raised;
  }
  let overall = team_max(largest, thread);
  return vec2(overall, team_sum(vec2(sum * exp(largest - overall), 0.0), thread).x);
}
