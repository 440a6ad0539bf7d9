// A workgroup multiplies one tile by one column of x. It reads the entries in order, whatever rows
// they belong to, and keeps their products. Then each thread adds up rows, taking sums of 8 and of
// 64 products ready-made, so that a long row holds its thread up little more than a short one.

#include "sparse/gpu/tile.wgsl"
#define ROUNDS STEPS / 256

// A gap after every 32 keeps threads that read 8 apart in different banks.
var<workgroup> terms: array<NUMBER, ${STEPS + STEPS / 32}>;
var<workgroup> eights: array<NUMBER, ${STEPS / 8}>;
var<workgroup> sixty_fours: array<NUMBER, ${STEPS / 64}>;

fn slot(i: u32) -> u32 {
  return i + i / 32u;
}

fn sum_over(span: vec2u) -> NUMBER {
  var sum = NUMBER();
  var i = span.x;
  let end = span.y;
  if end - i >= 8u {
    for (; i % 8u != 0u; i++) { sum += terms[slot(i)]; }
    for (; i % 64u != 0u && i + 8u <= end; i += 8u) { sum += eights[i / 8u]; }
    for (; i + 64u <= end; i += 64u) { sum += sixty_fours[i / 64u]; }
    for (; i + 8u <= end; i += 8u) { sum += eights[i / 8u]; }
  }
  for (; i < end; i++) { sum += terms[slot(i)]; }
  return sum;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let tile = tile_of(p.first_tile + group / p.width);
  let lane = group % p.width;

  // Past its last entry a tile makes products that no row takes.
#for round in 0..ROUNDS
  let entry${round} = tile.first_entry + thread + ${256 * round}u;
  let at${round} = select(0u, entry${round} - p.first_entry, entry${round} < tile.end_entry);
  let column${round} = column_of(at${round});
  let value${round} = values_get(at${round});
#end
  var row = tile.first_row + thread;
  var span = span_of(tile, row);
  var next_span = span_of(tile, row + 256u);
#for round in 0..ROUNDS
  let term${round} = term_of(value${round}, column${round}, lane);
#end
#for round in 0..ROUNDS
  terms[slot(thread + ${256 * round}u)] = term${round};
#end
  workgroupBarrier();

  if thread < ${STEPS / 8}u {
    var sum = NUMBER();
#for i in 0..8
    sum += terms[slot(8u * thread) + ${i}u];
#end
    eights[thread] = sum;
  }
  workgroupBarrier();
  if thread < ${STEPS / 64}u {
    var sum = NUMBER();
#for i in 0..8
    sum += eights[8u * thread + ${i}u];
#end
    sixty_fours[thread] = sum;
  }
  workgroupBarrier();

  for (; row <= tile.last_row; row += 256u) {
    deliver(tile, row, lane, sum_over(span - tile.first_entry));
    span = next_span;
    if row + 512u <= tile.last_row { next_span = span_of(tile, row + 512u); }
  }
}
