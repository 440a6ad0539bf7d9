// A thread follows one row through all the swaps: forwards to where it ends, if p.inverse, and
// otherwise backwards to where it came from.

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = group_index(id) * 64u + thread;
  let matrix = index / p.rows;
  if matrix >= p.batch { return; }
  var row = index % p.rows;
  for (var done = 0u; done < p.count; done++) {
    let k = select(p.count - 1u - done, done, p.inverse != 0u);
    let other = u32(clamp(pivots_load(pivots_at(matrix, k)), 0, i32(p.rows) - 1));
    row = select(select(row, k, row == other), other, row == k);
  }
  order_store(order_at(matrix, index % p.rows), i32(row));
}
