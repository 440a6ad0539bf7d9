// The mean (0 unless CENTRED) and reciprocal deviation of a team's row of x.

#include "include/row_team.wgsl"

// Two passes: the sum of squares alone would cancel badly in a row far from zero.
fn row_moments(team: Team, thread: u32) -> vec2f {
  var mean = 0.0;
#if CENTRED
  FOR_COLUMNS {
    mean += sum8(x_load8(x_at(team.row, column), left(p.columns, column)));
  }
  mean = team_sum(vec2(mean, 0.0), thread).x / f32(p.columns);
#end
  var squares = 0.0;
  FOR_COLUMNS {
    let count = left(p.columns, column);
    let centred = keep8(x_load8(x_at(team.row, column), count) - splat8(mean), count, 0.0);
    squares += dot8(centred, centred);
  }
  squares = team_sum(vec2(squares, 0.0), thread).x;
  return vec2(mean, inverseSqrt(squares / f32(p.columns) + p.epsilon));
}

fn normalised(row: u32, column: u32, moments: vec2f) -> mat2x4f {
  return (x_load8(x_at(row, column), left(p.columns, column)) - splat8(moments.x)) * moments.y;
}

fn times_gain(v: mat2x4f, column: u32) -> mat2x4f {
#if has_gain
  return times8(v, gain_load8(gain_at(column), left(p.columns, column)));
#else
  return v;
#end
}
