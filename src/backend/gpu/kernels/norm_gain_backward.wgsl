// Sums of a norm's gain and bias gradients over runs of p.part_rows rows, as partials (parts, 2, n).

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  let column_groups = ceil_div(p.columns, 256u);
  let part = group / column_groups;
  let column = (group % column_groups * 64u + thread) * 4u;
  if group >= p.groups || column >= p.columns { return; }
  let count = left(p.columns, column);

  var d_gain = vec4f();
  var d_bias = vec4f();
  let end = min(p.rows, (part + 1u) * p.part_rows);
  for (var first = part * p.part_rows; first < end; first += 4u) {
#for i in 0..4
    {
      let row = min(first + ${i}u, end - 1u);
      let d = d_out_load4(d_out_at(row, column), select(0, count, first + ${i}u < end));
      let moments = saved_load4(saved_at(row, 0u), 2);
      d_gain += d * (x_load4(x_at(row, column), count) - moments.x) * moments.y;
      d_bias += d;
    }
#end
  }
  partials_store4(partials_at(part, 0u, column), count, d_gain);
  partials_store4(partials_at(part, 1u, column), count, d_bias);
}
