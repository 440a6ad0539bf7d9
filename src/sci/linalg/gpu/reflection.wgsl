// Applies I - v vᴴ / inverse_tau, with column k of v, to the columns of NAME from `first` to `limit`.
// SHARE threads have a column each time.

fn reflect_${NAME}(team: Team, thread: u32, k: u32, inverse_tau: Number, first: u32, limit: u32) {
  let matrix = team.matrix;
  let start = k + team.lane % SHARE;
  for (var base = first; base < limit; base += ${LANES / SHARE}u) {
    let j = base + team.lane / SHARE;
    let rows = select(0u, team.rows, j < limit);
    var overlap = Number();
    for (var i = start; i < rows; i += SHARE) {
      overlap += times(conjugate(v_get(matrix, i, k)), ${NAME}_get(matrix, i, j));
    }
    let weight = over(column_sum(overlap, thread), inverse_tau);
    for (var i = start; i < rows; i += SHARE) {
      ${NAME}_set(matrix, i, j, ${NAME}_get(matrix, i, j) - times(v_get(matrix, i, k), weight));
    }
  }
}
