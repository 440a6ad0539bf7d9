// y (m, n) = A x for a 2:4 matrix. A workgroup makes 64 × 64 results and a thread 4 × 4, taking
// the 32 rows of x that one word of places covers at a time.

var<workgroup> x_tile: array<vec4f, ${32 * 16}>;
var<workgroup> value_tile: array<vec4f, ${64 * 4}>;
var<workgroup> place_tile: array<u32, 64>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let first_row = group / ceil_div(p.n, 64u) * 64u;
  let lane = thread % 16u;
  let column = group % ceil_div(p.n, 64u) * 64u + 4u * lane;
  let loaded_row = min(first_row + thread / 4u, p.m - 1u);

#for i in 0..4
  var sum${i} = vec4f();
#end
  for (var word = 0u; word < ceil_div(p.k, 32u); word++) {
#for part in 0..2
    let x_row${part} = 32u * word + thread / 16u + ${16 * part}u;
    x_tile[thread + ${256 * part}u] =
        x_load4(x_at(x_row${part}, column), select(0, left(p.n, column), x_row${part} < p.k));
#end
    let kept = 16u * word + thread % 4u * 4u;
    value_tile[thread] = values_load4(values_at(loaded_row, kept), left(p.k / 2u, kept));
    if thread % 4u == 0u { place_tile[thread / 4u] = places_load(places_at(loaded_row, word)); }
    workgroupBarrier();

    for (var quad = 0u; quad < 4u; quad++) {
#for i in 0..4
      {
        let row = thread / 16u + ${16 * i}u;
        let v = value_tile[4u * row + quad];
        let bits = (vec4(place_tile[row] >> (8u * quad)) >> vec4(0u, 2u, 4u, 6u)) & vec4(3u);
        let at = (bits + vec4(0u, 0u, 4u, 4u) + 8u * quad) * 16u + lane;
        sum${i} += v.x * x_tile[at.x] + v.y * x_tile[at.y] + v.z * x_tile[at.z] + v.w * x_tile[at.w];
      }
#end
    }
    workgroupBarrier();
  }

#for i in 0..4
  {
    let row = first_row + thread / 16u + ${16 * i}u;
    let count = select(0, left(p.n, column), row < p.m);
    if p.adds != 0u { sum${i} += y_load4(y_at(row, column), count); }
    y_store4(y_at(row, column), count, sum${i});
  }
#end
}
