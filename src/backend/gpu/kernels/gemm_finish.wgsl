// Adds up the partials (splits, batch, M, N) of a product that was cut along K, and finishes it.

#include "include/epilogue.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = group_index(id) * 256u + thread;
  let quads = ceil_div(p.n, 4u);
  let column = item % quads * 4u;
  let row = item / quads % p.m;
  let batch = item / quads / p.m;
  if batch >= p.batches { return; }
  var sums = vec4f();
  for (var split = 0u; split < p.splits; split++) {
    sums += partials_load4(partials_at(split, batch, row, column), left(p.n, column));
  }
  let count = left(p.n, column);
  finish(batch, row, column, count, sums, load_addends(batch, row, column, count));
}
