// out[i] = table[ids[i]] + addend[i]. `table` may be a run of the whole table's rows, from
// p.first_row; ids outside that run are left to other launches. Without ids, row i is copied.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = group_index(id) * 256u + thread;
  let quads = ceil_div(p.columns, 4u);
  let i = item / quads;
  if i >= p.count { return; }
#if has_ids
  let row = u32(clamp(ids_load(ids_at(i)), 0, i32(p.all_rows) - 1)) - p.first_row;
  if row >= p.rows { return; }
#else
  let row = i;
#end

  let column = item % quads * 4u;
  let count = left(p.columns, column);
  var values = vec4<out_scalar>(table_load4(table_at(row, column), count));
#if has_addend
  values += addend_load4(addend_at(i, column), count);
#end
  out_store4(out_at(i, column), count, values);
}
