// Stores the last DEPTH tokens of x in each page that they touch.

#include "include/conv_token.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let spot = find_spot(id, thread);
  if spot.count <= 0 { return; }
  let position = held_tokens(spot) + spot.token;
  let is_replaced = spot.token + DEPTH < p.tokens && position % PAGE_SIZE + DEPTH < PAGE_SIZE;
  if is_replaced { return; }
  for (var channel = 0u; channel < INPUTS; channel++) {
    let x = x_load4(x_at(spot.sequence, spot.token, channel, spot.column), spot.count);
    history_store4(remembered_at(spot, position, channel), spot.count, x);
  }
}
