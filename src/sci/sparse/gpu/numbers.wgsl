// NAME_get and, if it WRITES, NAME_put for a contiguous vector. A complex NUMBER is a pair of f32.

fn ${NAME}_get(i: u32) -> NUMBER {
#if NUMBER == "vec2f"
  let at = p.${NAME}_offset + 2u * i;
  return vec2f(${NAME}_load(at), ${NAME}_load(at + 1u));
#else
  return ${NAME}_load(p.${NAME}_offset + i);
#end
}

#if WRITES
fn ${NAME}_put(i: u32, value: NUMBER) {
  #if NUMBER == "vec2f"
  let at = p.${NAME}_offset + 2u * i;
  ${NAME}_store(at, value.x);
  ${NAME}_store(at + 1u, value.y);
  #else
  ${NAME}_store(p.${NAME}_offset + i, value);
  #end
}
#end
