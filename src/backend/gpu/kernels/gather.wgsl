// out[i…] = x[indices[i…], i…], as raw bits. A thread takes four neighbours on the last axis, which
// share one index under ROWS. x may be a run of its first axis, from p.first_entry: an index
// outside the run keeps what the launch for another run writes.

#include "include/bounded_index.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
#include "include/element_index.wgsl"
  let at = out_at(INDEX);

#if ROWS
  let entry = bounded_index(indices_load(indices_at(INDEX)), p.all_entries) - p.first_entry;
  if entry < p.entries { out_store4(at, count, x_load4(x_at(entry, INDEX), count)); }
#else
  let chosen = indices_load4(indices_at(INDEX), count);
  var values = vec4u();
  if p.first_entry > 0u { values = out_load4(at, count); }
  #for lane in 0..4
  {
    let entry = bounded_index(chosen[${lane}], p.all_entries) - p.first_entry;
    let inside = entry < p.entries && count > ${lane};
    let value = x_load(select(0u, x_at(entry, INDEX + ${lane}u), inside));
    values[${lane}] = select(values[${lane}], value, inside);
  }
  #end
  out_store4(at, count, values);
#end
}
