// out[i] = start + (first + i) * step, in the type T.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = (group_index(id) * 256u + thread) * 4u;
  if i >= p.size { return; }
  let values = p.start + vec4<T>(p.first + i + vec4(0u, 1u, 2u, 3u)) * p.step;
#if out_dtype == "bool"
  out_store4(out_at(i), left(p.size, i), vec4u(values != vec4<T>()));
#else
  out_store4(out_at(i), left(p.size, i), vec4<out_scalar>(values));
#end
}
