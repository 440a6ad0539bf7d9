// Integer sums into few slots. Each workgroup adds its share of the values in its own memory, where
// the order does not matter, and writes a row of `tallies`.

var<workgroup> sums: array<atomic<u32>, SLOTS>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  for (var slot = thread; slot < p.slots; slot += 256u) { atomicStore(&sums[slot], 0u); }
  workgroupBarrier();

  for (var k = (id.x * 256u + thread) * 4u; k < p.count; k += p.groups * 1024u) {
    let count = left(p.count, k);
    let slots = keys_load4(keys_at(k), count) - p.first_slot;
    let addends = vec4u(values_load4(values_at(k), count));
#for lane in 0..4
    if slots[${lane}] < p.slots { atomicAdd(&sums[slots[${lane}]], addends[${lane}]); }
#end
  }

  workgroupBarrier();
  for (var slot = thread; slot < p.slots; slot += 256u) {
    tallies_store(tallies_at(id.x, slot), tallies_scalar(atomicLoad(&sums[slot])));
  }
}
