// A thread multiplies one tile by one column of x. Its neighbours take the next columns, so that
// together they read whole rows of x.

#include "sparse/gpu/tile.wgsl"

fn term_at(at: u32, lane: u32) -> NUMBER {
  return term_of(values_get(at), column_of(at), lane);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let task = group_index(id) * 256u + thread;
  let number = p.first_tile + task / p.width;
  if number >= p.end_tile { return; }
  let tile = tile_of(number);
  let lane = task % p.width;

  for (var row = tile.first_row; row <= tile.last_row; row++) {
    let span = span_of(tile, row) - p.first_entry;
    var sum = NUMBER();
    var at = span.x;
    for (; at + 4u <= span.y; at += 4u) {
      sum += (term_at(at, lane) + term_at(at + 1u, lane)) +
             (term_at(at + 2u, lane) + term_at(at + 3u, lane));
    }
    for (; at < span.y; at++) { sum += term_at(at, lane); }
    deliver(tile, row, lane, sum);
  }
}
