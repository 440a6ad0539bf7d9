// A product on matrix units: f16 operands, f32 sums. WARPS_M by WARPS_N subgroups share a tile.
// Operands keep their memory order in workgroup memory, and fragments load them either way round.

#define WARPS WARPS_M * WARPS_N
#include "include/fragments.wgsl"
#include "include/gemm_tile.wgsl"

#for side in 0..2
  #define X side == 0 ? "a" : "b"
  #define ALONG_K side == 0 ? A_ALONG_K : B_ALONG_K
  #define SIDE side == 0 ? TILE_M : TILE_N
  #if side == 1 && b_quantized
    #include "include/block_tile.wgsl" NAME="b"
  #else
fn ${X}_octet(row: u32, column: u32) -> vec4u {
  let span = ${X}_span(${ALONG_K ? "row, column" : "column, row"});
  return ${X}_halves(span.at, span.count);
}
    #include "include/half_tile.wgsl" NAME="${X}_tile", LOAD="${X}_octet", ROWS=ALONG_K ? SIDE : TILE_K, COLUMNS=ALONG_K ? TILE_K : SIDE, INTO="tiles"
  #end

// Where the fragment at (index, k) starts.
fn ${X}_fragment(index: u32, k: u32) -> u32 {
  return ${ALONG_K ? "index" : "k"} * ${X}_tile_pitch + ${ALONG_K ? "k" : "index"} / 8u;
}
#end

// a's tile comes first, and then b's.
#define B_START TILE_M * TILE_K / 8 + (A_ALONG_K ? TILE_M : TILE_K)
#define STAGE B_START + TILE_N * TILE_K / 8 + (B_ALONG_K ? TILE_N : TILE_K)
// Fragments are opaque, so results leave through the same memory, PIECE a subgroup at a time.
#define PIECE_QUADS PIECE * FRAGMENT_QUADS
#define PIECE_PITCH PIECE_QUADS + 1
var<workgroup> tiles: array<vec4f, ${max(STAGE, WARPS * FRAGMENT * PIECE_PITCH)}>;

fn fetch(thread: u32, k: u32) {
  fetch_a_tile(thread, ${A_ALONG_K ? "tile.row, k" : "k, tile.row"});
  fetch_b_tile(thread, ${B_ALONG_K ? "tile.column, k" : "k, tile.column"});
}

fn stage(thread: u32) {
  stage_a_tile(thread, 0u);
  stage_b_tile(thread, B_START);
}

#define WARP_M TILE_M / WARPS_M
#define WARP_N TILE_N / WARPS_N
#define DOWN WARP_M / FRAGMENT
#define ACROSS WARP_N / FRAGMENT
#define SLICES TILE_K / FRAGMENT
#define ITEMS (FRAGMENT * PIECE_QUADS + SUBGROUP_MAX - 1) / SUBGROUP_MAX

// A thread's addends are all read before its first store, which they could not overtake.
fn write_piece(thread: u32, down: u32, across: u32) {
  let warp = thread / SUBGROUP_MAX;
  let column = tile.column + warp % WARPS_N * WARP_N + across + thread % PIECE_QUADS * 4u;
#for i in 0..ITEMS
  let line${i} = (thread % SUBGROUP_MAX + ${i * SUBGROUP_MAX}u) / PIECE_QUADS;
  let row${i} = tile.row + warp / WARPS_N * WARP_M + down + line${i};
  let count${i} = select(0, count_inside(row${i}, column), line${i} < FRAGMENT);
  let addends${i} = load_addends(tile.out_batch, row${i}, column, count${i});
#end
  workgroupBarrier();
#for i in 0..ITEMS
  finish(tile.out_batch, row${i}, column, count${i},
         tiles[(warp * FRAGMENT + line${i} % FRAGMENT) * PIECE_PITCH + thread % PIECE_QUADS], addends${i});
#end
  workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32,
        @builtin(subgroup_id) subgroup: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let mine = find_tile(group);
  tile = mine;
  let warp = subgroup % WARPS;
  let a_start = a_fragment(warp / WARPS_N * WARP_M, 0u);
  let b_start = b_fragment(warp % WARPS_N * WARP_N, 0u) + B_START;

#for i in 0..DOWN
  #for j in 0..ACROSS
  var sum${i}_${j} = Sums();
  #end
#end

  fetch(thread, mine.k_start);
  stage(thread);
  fetch(thread, next_step(mine.k_start));
  workgroupBarrier();
  for (var step = mine.k_start; step < mine.k_end; step += TILE_K) {
#for slice in 0..SLICES
    {
  #for j in 0..ACROSS
      let b_at${j} = b_start + b_fragment(${j * FRAGMENT}u, ${slice * FRAGMENT}u);
      let b${j} = coopLoad${B_ALONG_K ? "" : "T"}<Right>(&tiles[b_at${j}], b_tile_pitch);
  #end
  #for i in 0..DOWN
      let a_at${i} = a_start + a_fragment(${i * FRAGMENT}u, ${slice * FRAGMENT}u);
      let a${i} = coopLoad${A_ALONG_K ? "T" : ""}<Left>(&tiles[a_at${i}], a_tile_pitch);
  #end
  #if slice == SLICES - 1
      // The last fragments are in registers, so the next step is stored while they are multiplied.
      workgroupBarrier();
      stage(thread);
      fetch(thread, next_step(next_step(step)));
  #end
  #for i in 0..DOWN
    #if slice == SLICES - 1 && i == DOWN / 2
      workgroupBarrier();
    #end
    #for j in 0..ACROSS
      sum${i}_${j} = coopMultiplyAdd(a${i}, b${j}, sum${i}_${j});
    #end
  #end
    }
#end
  }

#for i in 0..DOWN
  #for piece in 0..ACROSS / PIECE
    #for j in 0..PIECE
  coopStoreT(sum${i}_${piece * PIECE + j},
             &tiles[warp * ${FRAGMENT * PIECE_PITCH}u + ${j * FRAGMENT_QUADS}u], ${PIECE_PITCH}u);
    #end
  write_piece(thread, ${i * FRAGMENT}u, ${piece * PIECE * FRAGMENT}u);
  #end
#end
}
