// destination[keys[k], i…] = values[k, i…], as raw bits. With an order, the keys are sorted, key k
// belongs to values[order[k]], and only the last of equal keys writes. The destination may be a run
// of slots from p.first_slot; other keys are skipped.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  var rest = group_index(id) * 256u + thread;
  #define LAST_STEP 4
  #include "include/unravel.wgsl"
  if rest >= p.count { return; }
  let key = keys_load(keys_at(rest));
  let slot = key - p.first_slot;
  if slot >= p.slots { return; }

#if has_order
  if rest + 1u < p.count && keys_load(keys_at(rest + 1u)) == key { return; }
  let source = u32(order_load(order_at(rest)));
#else
  let source = rest;
#end
  let count = left(p.size${RANK - 1}, i${RANK - 1});
  destination_store4(destination_at(slot, INDEX), count, values_load4(values_at(source, INDEX), count));
}
