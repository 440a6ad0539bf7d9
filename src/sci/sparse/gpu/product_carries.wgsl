// Adds to the first row that each tile finished what the tiles before it carried over for that row.
// A workgroup takes 256 tiles and one column. Only its first row can have begun before those
// tiles, perhaps very long before, so all threads add up that row's earlier carries.

#include "sparse/gpu/numbers.wgsl" NAME="y", WRITES=1
#include "sparse/gpu/numbers.wgsl" NAME="carries", WRITES=0
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE=NUMBER, COMBINE="a + b", LANES=256, THREADS=256

var<workgroup> carried: array<NUMBER, 256>;

fn first_row_of(tile: u32) -> u32 {
  return u32(first_rows_load(first_rows_at(min(tile, p.end_tile))));
}

fn opener_of(tile: u32) -> u32 {
  return u32(opened_load(opened_at(min(tile, p.end_tile))));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let first = p.first_tile + group / p.width * 256u;
  let lane = group % p.width;
  let tile = first + thread;
  let row = first_row_of(tile);
  let finished = first_row_of(tile + 1u) > row;
  let opener = opener_of(tile);
  carried[thread] = carries_get(min(tile, p.end_tile - 1u) * p.width + lane);

  var earlier = NUMBER();
  if first_row_of(first + 256u) > first_row_of(first) {
    for (var i = opener_of(first) + thread; i < first; i += 256u) {
      earlier += carries_get(i * p.width + lane);
    }
  }
  earlier = team_sum(earlier, thread);
  workgroupBarrier();
  if !finished { return; }

  var sum = select(NUMBER(), earlier, opener < first);
  for (var i = max(opener, first); i < tile; i++) { sum += carried[i - first]; }
  let at = (row - p.first_row) * p.width + lane;
  y_put(at, y_get(at) + sum);
}
