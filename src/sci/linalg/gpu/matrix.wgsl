// NAME_get and NAME_set for a tensor of Numbers (batch, rows, columns).

fn ${NAME}_get(matrix: u32, i: u32, j: u32) -> Number {
#if COMPLEX
  let at = ${NAME}_at(matrix, i, j, 0u);
  return vec2(${NAME}_load(at), ${NAME}_load(at + 1u));
#else
  return ${NAME}_load(${NAME}_at(matrix, i, j));
#end
}

#if WRITTEN
fn ${NAME}_set(matrix: u32, i: u32, j: u32, value: Number) {
  #if COMPLEX
  let at = ${NAME}_at(matrix, i, j, 0u);
  ${NAME}_store(at, value.x);
  ${NAME}_store(at + 1u, value.y);
  #else
  ${NAME}_store(${NAME}_at(matrix, i, j), value);
  #end
}
#end
