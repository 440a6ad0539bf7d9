// y (m, n) = A x for a 2:4 matrix and at most four columns, which is bound by reading A.
// 32 threads share a row.

#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="vec4f", COMBINE="a + b", LANES=32, THREADS=256

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let row = 8u * group + thread / 32u;
  let end = select(0u, p.k / 2u, row < p.m);

  var sum = vec4f();
  for (var kept = thread % 32u * 4u; kept < end; kept += 128u) {
    let v = values_load4(values_at(row, kept), left(end, kept));
    let bits = places_load(places_at(row, kept / 16u)) >> (kept % 16u * 2u);
#for i in 0..4
    let x_row${i} = 2u * kept + ${i / 2 * 4}u + ((bits >> ${2 * i}u) & 3u);
    sum += v[${i}] * x_load4(x_at(x_row${i}, 0u), select(0, i32(p.n), x_row${i} < p.k));
#end
  }
  sum = team_sum(sum, thread);
  if thread % 32u != 0u || row >= p.m { return; }
  if p.adds != 0u { sum += y_load4(y_at(row, 0u), i32(p.n)); }
  y_store4(y_at(row, 0u), i32(p.n), sum);
}
