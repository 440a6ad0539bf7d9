// Combines values into destination[key, i…], where equal keys are neighbours. A thread takes one
// column of a CHUNK of keys, and finishes each run of equal keys that starts there, as far as the
// chunk goes. What it has of a run that started earlier is carried to the next launch, which has
// one key for each chunk. So no two threads write one element, and a long run is summed as a tree.
//
// With an order, key k belongs to values[order[k]]. Keys outside the destination are skipped.

#include "include/math.wgsl"

const no_key = 0xFFFFFFFFu;

fn combine(a: T, b: T) -> T {
#if OP == "+" || OP == "*"
  return a ${OP} b;
#else
  return select(a, b, is_nan(b) || (!is_nan(a) && b ${OP} a));
#end
}

fn source(k: u32) -> u32 {
  return ${has_order ? "u32(order_load(order_at(k)))" : "k"};
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
#include "include/element_index.wgsl"
  let start = i0 * CHUNK;
  let end = min(start + CHUNK, p.count);

  var key = keys_load(keys_at(start));
  var carries = start > 0u && keys_load(keys_at(max(start, 1u) - 1u)) == key;
  if carried_at(0u${LATER_INDICES}) == p.carried_offset {
    carried_keys_store(carried_keys_at(i0), select(no_key, key, carries));
  }
  var total = values_load(values_at(source(start)${LATER_INDICES}));
  for (var k = start + 1u; k <= end; k++) {
    let next_key = keys_load(keys_at(min(k, end - 1u)));
    let next = values_load(values_at(source(min(k, end - 1u))${LATER_INDICES}));
    if k < end && next_key == key {
      total = combine(total, next);
      continue;
    }
    if carries {
      carried_store(carried_at(INDEX), total);
    } else if key - p.first_slot < p.slots {
      let at = destination_at(key - p.first_slot${LATER_INDICES});
      destination_store(at, combine(destination_load(at), total));
    }
    carries = false;
    key = next_key;
    total = next;
  }
}
