// Rotary position embedding. A thread makes four columns of one head.

#include "include/rotation.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  var rest = group_index(id) * 256u + thread;
  if rest >= p.items { return; }
  let quads = ceil_div(p.depth, 4u);
  let column = rest % quads * 4u;
  rest /= quads;
  let head = rest % p.heads;
  let token = rest / p.heads % p.tokens;
  let sequence = rest / p.heads / p.tokens;

  let count = left(p.depth, column);
  let own = x_load4(x_at(sequence, token, head, column), count);
  let position = u32(positions_load(positions_at(sequence, token))) + token * p.index_step + p.shift;
  let columns = column + vec4(0u, 1u, 2u, 3u);
  let turns_here = (columns < vec4(2u * p.pairs)) & vec4(head < p.rotated_heads);
#if INTERLEAVED
  let is_first = vec4(true, false, true, false);
  let pair = min(columns / 2u, vec4(p.pairs - 1u));
  let other = own.yxwz;
#else
  let is_first = columns < vec4(p.pairs);
  let pair = min(select(columns - p.pairs, columns, is_first), vec4(p.pairs - 1u));
  let across = select(pair, pair + p.pairs, is_first);
  #if WHOLE_QUADS
  let other = x_load4(x_at(sequence, token, head, across.x & ~3u), 4);
  #else
  var other: vec4f;
    #for i in 0..4
  other[${i}] = x_load(x_at(sequence, token, head, across[${i}]));
    #end
  #end
#end
  var result: vec4f;
#for i in 0..4
  let rotor${i} = rotor(position * p.direction, turns_load(turns_at(pair[${i}])));
  result[${i}] = own[${i}] * rotor${i}.x + other[${i}] * select(rotor${i}.y, -rotor${i}.y, is_first[${i}]);
#end
  out_store4(out_at(sequence, token, head, column), count, select(own, result, turns_here));
}
