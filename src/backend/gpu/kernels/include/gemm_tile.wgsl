// Which tile of the product a workgroup makes. The operands are a (batch, M, K) and b (batch, N, K).
// K is cut into p.splits runs of p.split_size, each with a batch of its own in `out`.

#include "include/epilogue.wgsl"

struct Tile {
  batch: u32,
  out_batch: u32,
  row: u32,
  column: u32,
  k_start: u32,
  k_end: u32,
}

fn find_tile(group: u32) -> Tile {
  let down = ceil_div(p.m, TILE_M);
  let across = ceil_div(p.n, TILE_N);
  let out_batch = group / (down * across);
  let index = group % (down * across);
  // Bands of 8 tiles, taken column by column: workgroups that run together share both operands.
  let band = index / (8u * across);
  let band_height = min(8u, down - 8u * band);
  let in_band = index % (8u * across);
  let k_start = out_batch / p.batches * p.split_size;
  return Tile(out_batch % p.batches, out_batch, (8u * band + in_band % band_height) * TILE_M,
              in_band / band_height * TILE_N, k_start, min(p.k, k_start + p.split_size));
}

var<private> tile: Tile;

// Where an operand's vector at (index, k) is, and how much of it to read. Results past the edge of
// M or N are dropped, so any values will do there; past the edge of K they must be zero.
struct Span {
  at: u32,
  count: i32,
}

#for side in 0..2
  #define X side == 0 ? "a" : "b"
  #define SIZE side == 0 ? "p.m" : "p.n"
  #define REST "left(${SIZE}, index)"
fn ${X}_span(index: u32, k: u32) -> Span {
  #if side == 0 ? A_ALONG_K : B_ALONG_K
  return Span(${X}_at(tile.batch, ${side == 0 ? "min(index, p.m - 1u)" : "b_row(index)"}, k), ${EXACT_K ? "8" : "left(tile.k_end, k)"});
  #else
  let count = ${(side == 0 ? EXACT_M : EXACT_N) ? "8" : REST};
  return Span(${X}_at(tile.batch, index, k), ${EXACT_K ? "count" : "select(0, count, k < tile.k_end)"});
  #end
}
#end

// The step after the last fetches the last again, which keeps branches out of the loop.
fn next_step(k: u32) -> u32 {
  return select(k, k + TILE_K, k + TILE_K < tile.k_end);
}
