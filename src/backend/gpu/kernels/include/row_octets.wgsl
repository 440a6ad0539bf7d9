// X_octet(team, n): a thread's nth eight columns of X, which is a matrix or, unless BY_ROW, a vector.
// A row of at most HELD octets a thread is read once, by hold_X. A longer one is read at each use.

fn read_${X}(team: Team, n: u32) -> mat2x4f {
  return ${X}_load8(${X}_at(${BY_ROW ? "team.row, " : ""}octet_column(team, n)), octet_count(team, n));
}

#if HELD
var<private> ${X}_held: array<mat2x4f, HELD>;
#end

fn hold_${X}(team: Team) {
#for n in 0..HELD
  ${X}_held[${n}] = read_${X}(team, ${n}u);
#end
}

fn ${X}_octet(team: Team, n: u32) -> mat2x4f {
#if HELD
  return ${X}_held[n];
#else
  return read_${X}(team, n);
#end
}
