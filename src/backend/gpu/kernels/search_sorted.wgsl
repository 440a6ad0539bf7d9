// Counts the entries of a sorted row that come before each value. A thread runs four binary
// searches in step. The row may be a run of a longer one, and then later runs add their counts.

// Unsigned keys of the same order. Floats are compared by bits, which also holds for NaN.
fn keys_of(v: vec4<values_scalar>) -> vec4u {
  let bits = bitcast<vec4u>(v);
  let sign = vec4(0x80000000u);
#if values_dtype == "f32"
  let magnitude = bits & ~sign;
  let key = select(sign + magnitude, sign - magnitude, bits >= sign);
  return select(key, vec4(0xFFFFFFFFu), magnitude > vec4(0x7F800000u));
#else
  return ${values_dtype == "i32" ? "bits ^ sign" : "bits"};
#end
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = group_index(id) * 256u + thread;
  let row = item / ceil_div(p.m, 4u);
  if row >= p.rows { return; }
  let column = item % ceil_div(p.m, 4u) * 4u;
  let count = left(p.m, column);
  let wanted = keys_of(values_load4(values_at(row, column), count));

  var before = vec4u();
  for (var remaining = p.n; remaining > 0u; remaining /= 2u) {
    let middle = before + remaining / 2u;
    let entries = keys_of(vec4(sorted_load(sorted_at(row, middle.x)), sorted_load(sorted_at(row, middle.y)),
                               sorted_load(sorted_at(row, middle.z)), sorted_load(sorted_at(row, middle.w))));
    let precedes = select(entries < wanted, entries <= wanted, p.counts_equals != 0u);
    before += vec4u(precedes) * (remaining - remaining / 2u);
  }

  let at = out_at(row, column);
  if p.first_entry > 0u { before += vec4u(out_load4(at, count)); }
  out_store4(at, count, vec4i(before));
}
