// The slot of the destination that each index chooses; p.slots for one that is skipped.

#include "include/bounded_index.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
#include "include/element_index.wgsl"

  let chosen = indices_load4(indices_at(INDEX), count);
  var slots = p.first_slot + vec4(0u, 1u, 2u, 3u) * p.step${RANK - 1};
#for axis in 0..RANK
  slots += vec4(i${axis} * p.step${axis});
#end
#for lane in 0..4
  slots[${lane}] += bounded_index(chosen[${lane}], p.entries) * p.entry_step;
#end
  if p.skips_outside != 0u { slots = select(slots, vec4(p.slots), vec4u(chosen) >= vec4(p.entries)); }
  keys_store4(keys_at(INDEX), count, slots);
}
