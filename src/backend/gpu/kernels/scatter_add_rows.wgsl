// table[ids[i]] += rows[i], without atomics: one workgroup finds all the occurrences of a table row
// and sums them in a fixed order. Under BY_ROW there is a workgroup for each table row; otherwise
// one for each id, of which the first to name a row does the work.

#define COLUMN_LANES 32
#define ROW_LANES 8

var<workgroup> matches: array<u32, ${MAX_IDS / 32}>;
var<workgroup> first_match: atomic<u32>;
var<workgroup> first_match_copy: u32;
var<workgroup> sums: array<vec4f, 256>;

// Sets a bit for each id that equals `wanted`, and returns the index of the first.
fn find_matches(wanted: i32, thread: u32) -> u32 {
  if thread == 0u { atomicStore(&first_match, p.count); }
  workgroupBarrier();
  for (var word = thread; word < ceil_div(p.count, 32u); word += 256u) {
    var bits = 0u;
#for quad in 0..8
    {
      let i = word * 32u + ${4 * quad}u;
      let count = left(p.count, i);
      let equal = vec4u(ids_load4(ids_at(i), count) == vec4(wanted)) & vec4u(first_lanes(count));
      bits |= dot(equal, vec4(1u, 2u, 4u, 8u)) << ${4 * quad}u;
    }
#end
    matches[word] = bits;
    if bits != 0u { atomicMin(&first_match, word * 32u + firstTrailingBit(bits)); }
  }
  workgroupBarrier();
  if thread == 0u { first_match_copy = atomicLoad(&first_match); }
  return workgroupUniformLoad(&first_match_copy);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let owner = group / p.column_groups;
#if BY_ROW
  let row = owner;
#else
  let row = u32(ids_load(ids_at(owner))) - p.first_row;
  if row >= p.table_rows { return; }
#end
  let first = find_matches(i32(row + p.first_row), thread);
  if first ${BY_ROW ? "== p.count" : "!= owner"} { return; }

  let span = 4u * COLUMN_LANES;
  for (var start = group % p.column_groups * span; start < p.columns; start += p.column_groups * span) {
    let column = start + thread % COLUMN_LANES * 4u;
    let count = left(p.columns, column);
    var sum = vec4f();
    for (var word = thread / COLUMN_LANES; word < ceil_div(p.count, 32u); word += ROW_LANES) {
      for (var bits = matches[word]; bits != 0u; bits &= bits - 1u) {
        sum += rows_load4(rows_at(word * 32u + firstTrailingBit(bits), column), count);
      }
    }
    sums[thread] = sum;
    workgroupBarrier();
    if thread < COLUMN_LANES {
#for lane in 1..ROW_LANES
      sum += sums[thread + ${lane * COLUMN_LANES}u];
#end
      let at = table_at(row, column);
      table_store4(at, count, table_load4(at, count) + sum);
    }
    workgroupBarrier();
  }
}
