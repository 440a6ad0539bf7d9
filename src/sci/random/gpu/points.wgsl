// One coordinate of a Sobol or HALTON point a thread.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = group_index(id) * 256u + thread;
  if i >= p.size { return; }
  let point = i / p.dimensions;
  let axis = i % p.dimensions;
  var rest = p.first + point;
#if HALTON
  let base = table_load(table_at(axis, 0u));
  var x = 0.0;
  var weight = 1.0;
  for (var digit = 0u; digit < 32u && (rest != 0u || weight > 1e-9); digit++) {
    let factor = table_load(table_at(axis, 2u * digit + 1u));
    let addend = table_load(table_at(axis, 2u * digit + 2u));
    weight /= f32(base);
    x += f32((rest % base * factor + addend) % base) * weight;
    rest /= base;
  }
  out_store(out_at(point, axis), min(x, 0.99999994));
#else
  var bits = table_load(table_at(axis, 32u));
  for (rest ^= rest >> 1u; rest != 0u; rest &= rest - 1u) {
    bits ^= table_load(table_at(axis, firstTrailingBit(rest)));
  }
  out_store(out_at(point, axis), f32(bits >> 8u) * (1.0 / 16777216.0));
#end
}
