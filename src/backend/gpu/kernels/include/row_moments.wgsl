// The mean (0 unless CENTRED) and reciprocal deviation of a team's row of x.

#include "include/row_team.wgsl"

fn octet_column(team: Team, n: u32) -> u32 {
  return team.start + n * ${8 * LANES}u;
}

fn octet_count(team: Team, n: u32) -> i32 {
  return left(team.columns, octet_column(team, n));
}

#define FOR_OCTETS HELD ? "for (var n = 0u; n < ${HELD}u; n++)" : "for (var n = 0u; octet_count(team, n) > 0; n++)"

#include "include/row_octets.wgsl" X="x", BY_ROW=1
#if has_gain
  #include "include/row_octets.wgsl" X="gain", BY_ROW=0
#end

// Two passes: the sum of squares alone would cancel badly in a row far from zero.
fn row_moments(team: Team, thread: u32) -> vec2f {
  hold_x(team);
#if has_gain
  hold_gain(team);
#end
  var mean = 0.0;
#if CENTRED
  FOR_OCTETS {
    mean += sum8(x_octet(team, n));
  }
  mean = team_sum(vec2(mean, 0.0), thread).x / f32(p.columns);
#end
  var squares = 0.0;
  FOR_OCTETS {
    let centred = keep8(x_octet(team, n) - splat8(mean), octet_count(team, n), 0.0);
    squares += dot8(centred, centred);
  }
  squares = team_sum(vec2(squares, 0.0), thread).x;
  return vec2(mean, inverseSqrt(squares / f32(p.columns) + p.epsilon));
}

fn normalised(team: Team, n: u32, moments: vec2f) -> mat2x4f {
  return (x_octet(team, n) - splat8(moments.x)) * moments.y;
}

fn times_gain(v: mat2x4f, team: Team, n: u32) -> mat2x4f {
  return ${has_gain ? "times8(v, gain_octet(team, n))" : "v"};
}
