// Appends k and v (B, T, H_kv, D) to the paged cache.

#include "include/pages.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  var rest = group_index(id) * 256u + thread;
  if rest >= p.items { return; }
  let octets = ceil_div(p.depth, 8u);
  let column = rest % octets * 8u;
  rest /= octets;
  let head = rest % p.heads;
  let token = rest / p.heads % p.tokens;
  let sequence = rest / p.heads / p.tokens;

  let slot = slot_of(sequence, u32(max(lengths_load(lengths_at(sequence)), 0)) + token);
  let count = left(p.depth, column);
  keys_store8(keys_at(head, slot, column), count, k_load8(k_at(sequence, token, head, column), count));
  values_store8(values_at(head, slot, column), count, v_load8(v_at(sequence, token, head, column), count));
}
