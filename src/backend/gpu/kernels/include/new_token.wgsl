// Eight columns of the token that attention_decode.wgsl adds to the cache, after their rotary turn.

#if has_turns
  #include "include/rotation.wgsl"
#end

struct NewToken {
  q: mat2x4f,
  k: mat2x4f,
  v: mat2x4f,
}

fn new_token(sequence: u32, head: u32, key_head: u32, position: u32, column: u32) -> NewToken {
  let count = left(D, column);
  var q = q_load8(q_at(sequence, 0u, head, column), count);
  var k = k_load8(k_at(sequence, 0u, key_head, column), count);
#if has_turns
  let across = (column + ${D / 2}u) % D;
  let q_across = q_load8(q_at(sequence, 0u, head, across), count);
  let k_across = k_load8(k_at(sequence, 0u, key_head, across), count);
  #for i in 0..2
  let turns${i} = turns_load4(turns_at(column % ${D / 2}u + ${4 * i}u), 4);
  #end
  #for i in 0..8
    #define AT "[${i / 4}][${i % 4}]"
  let turn${i} = rotor(position, turns${i / 4}[${i % 4}]) * vec2(1.0, select(1.0, -1.0, column < ${D / 2}u));
  q${AT} = dot(turn${i}, vec2(q${AT}, q_across${AT}));
  k${AT} = dot(turn${i}, vec2(k${AT}, k_across${AT}));
  #end
#end
  return NewToken(q, k, v_load8(v_at(sequence, 0u, key_head, column), count));
}

fn join_cache(sequence: u32, key_head: u32, position: u32, column: u32, token: NewToken) {
  let slot = slot_of(sequence, position);
  keys_store8(keys_at(key_head, slot, column), left(D, column), token.k);
  values_store8(values_at(key_head, slot, column), left(D, column), token.v);
}
