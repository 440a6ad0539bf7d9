// Four columns of the token that attention_decode.wgsl adds to the cache, after their rotary turn.

#if has_turns
  #include "include/rotation.wgsl"
#end

struct NewToken {
  q: vec4f,
  k: vec4f,
  v: vec4f,
}

fn new_token(sequence: u32, head: u32, key_head: u32, position: u32, column: u32) -> NewToken {
  let count = left(D, column);
  var q = q_load4(q_at(sequence, 0u, head, column), count);
  var k = k_load4(k_at(sequence, 0u, key_head, column), count);
#if has_turns
  let across = (column + ${D / 2}u) % D;
  let q_across = q_load4(q_at(sequence, 0u, head, across), count);
  let k_across = k_load4(k_at(sequence, 0u, key_head, across), count);
  let turns = turns_load4(turns_at(column % ${D / 2}u), 4);
  #for i in 0..4
  let turn${i} = rotor(position, turns[${i}]) * vec2(1.0, select(1.0, -1.0, column < ${D / 2}u));
  q[${i}] = dot(turn${i}, vec2(q[${i}], q_across[${i}]));
  k[${i}] = dot(turn${i}, vec2(k[${i}], k_across[${i}]));
  #end
#end
  return NewToken(q, k, v_load4(v_at(sequence, 0u, key_head, column), count));
}
