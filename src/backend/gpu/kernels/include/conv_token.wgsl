// For kernels that give a thread four columns of one token of x (B, T, INPUTS, n). A workgroup has
// eight neighbouring tokens, whose taps overlap in its cache.

struct Spot {
  sequence: u32,
  token: u32,
  column: u32,
  // 0 or less for a thread with nothing to do.
  count: i32,
}

fn find_spot(id: vec3u, thread: u32) -> Spot {
  let group = group_index(id);
  let column_groups = ceil_div(p.columns, 128u);
  let row = group / column_groups * 8u + thread / 32u;
  let column = (group % column_groups * 32u + thread % 32u) * 4u;
  return Spot(row / p.tokens, row % p.tokens, column, select(0, left(p.columns, column), row < p.rows));
}

#if has_history
  #include "include/pages.wgsl"

fn held_tokens(spot: Spot) -> u32 {
  return u32(max(lengths_load(lengths_at(spot.sequence)), 0));
}

fn remembered_at(spot: Spot, position: u32, channel: u32) -> u32 {
  return history_at(slot_of(spot.sequence, position) / PAGE_SIZE, position % DEPTH, channel, spot.column);
}
#end
