// destination[keys[k], i…] = values[k, i…], as raw bits. With an order, the keys are sorted, key k
// belongs to values[order[k]], and only the last of equal keys writes. The destination may be a run
// of slots from p.first_slot; other keys are skipped.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
#include "include/element_index.wgsl"
  let key = keys_load(keys_at(i0));
  let slot = key - p.first_slot;
  if slot >= p.slots { return; }

#if has_order
  if i0 + 1u < p.count && keys_load(keys_at(i0 + 1u)) == key { return; }
  let source = u32(order_load(order_at(i0)));
#else
  let source = i0;
#end
  destination_store4(destination_at(slot${LATER_INDICES}), count, values_load4(values_at(source${LATER_INDICES}), count));
}
