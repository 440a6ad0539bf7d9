// Statements that leave the team's unit direction in k0, k1, …, and 1 / length in `scale`.

  var squares = 0.0;
#for q in 0..QUADS
  let h${q} = direction_load4(direction_at(team.row, column_of(team, ${q}u)), count_of(team, ${q}u));
  squares += dot(h${q}, h${q});
#end
  let scale = inverseSqrt(team_sum(vec2(squares, 0.0), thread).x + p.epsilon_squared);
#for q in 0..QUADS
  let k${q} = h${q} * scale;
#end
