// A product on matrix units: f16 operands, f32 sums. WARPS_M by WARPS_N subgroups share a tile.
// Operands keep their memory order in workgroup memory, and fragments load them either way round.

#define WARPS WARPS_M * WARPS_N
#include "include/fragments.wgsl"
#include "include/gemm_tile.wgsl"

// Fragments are opaque, so results leave through b's tile, PIECE fragments a subgroup at a time.
#define PIECE_QUADS PIECE * FRAGMENT_QUADS
#define PIECE_PITCH PIECE_QUADS + 1

#for side in 0..2
  #define LEAST side * WARPS * FRAGMENT * PIECE_PITCH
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
    #include "include/half_tile.wgsl" NAME="${X}_tile", LOAD="${X}_octet", ROWS=ALONG_K ? SIDE : TILE_K, COLUMNS=ALONG_K ? TILE_K : SIDE
  #end

// Where the fragment at (index, k) starts.
fn ${X}_fragment(index: u32, k: u32) -> u32 {
  return ${ALONG_K ? "index" : "k"} * ${X}_tile_pitch + ${ALONG_K ? "k" : "index"} / 8u;
}
#end

fn fetch(thread: u32, k: u32) {
  fetch_a_tile(thread, ${A_ALONG_K ? "tile.row, k" : "k, tile.row"});
  fetch_b_tile(thread, ${B_ALONG_K ? "tile.column, k" : "k, tile.column"});
}

fn stage(thread: u32) {
  stage_a_tile(thread);
  stage_b_tile(thread);
}

#define WARP_M TILE_M / WARPS_M
#define WARP_N TILE_N / WARPS_N
#define DOWN WARP_M / FRAGMENT
#define ACROSS WARP_N / FRAGMENT

fn write_piece(thread: u32, down: u32, across: u32) {
  workgroupBarrier();
  for (var item = thread; item < ${WARPS * FRAGMENT * PIECE_QUADS}u; item += THREADS) {
    let line = item / PIECE_QUADS;
    let quad = item % PIECE_QUADS;
    let warp = line / FRAGMENT;
    finish_inside(tile.out_batch, tile.row + warp / WARPS_N * WARP_M + down + line % FRAGMENT,
                  tile.column + warp % WARPS_N * WARP_N + across + 4u * quad,
                  b_tile[line * PIECE_PITCH + quad]);
  }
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
  let warp_row = warp / WARPS_N * WARP_M;
  let warp_column = warp % WARPS_N * WARP_N;

#for i in 0..DOWN
  #for j in 0..ACROSS
  var sum${i}_${j} = Sums();
  #end
#end

  fetch(thread, mine.k_start);
  stage(thread);
  for (var step = mine.k_start; step < mine.k_end; step += TILE_K) {
    fetch(thread, next_step(step));
    workgroupBarrier();
#for slice in 0..UNROLL ? TILE_K / FRAGMENT : 1
  #if UNROLL
    {
      let k = ${slice * FRAGMENT}u;
  #else
    for (var k = 0u; k < TILE_K; k += FRAGMENT) {
  #end
  #for j in 0..ACROSS
      let b_at${j} = b_fragment(warp_column + ${j * FRAGMENT}u, k);
      let b${j} = coopLoad${B_ALONG_K ? "" : "T"}<Right>(&b_tile[b_at${j}], b_tile_pitch);
  #end
  #for i in 0..DOWN
      let a_at${i} = a_fragment(warp_row + ${i * FRAGMENT}u, k);
      let a${i} = coopLoad${A_ALONG_K ? "T" : ""}<Left>(&a_tile[a_at${i}], a_tile_pitch);
    #for j in 0..ACROSS
      sum${i}_${j} = coopMultiplyAdd(a${i}, b${j}, sum${i}_${j});
    #end
  #end
    }
#end
    workgroupBarrier();
    stage(thread);
  }
  workgroupBarrier();

#for i in 0..DOWN
  #for piece in 0..ACROSS / PIECE
    #for j in 0..PIECE
  coopStoreT(sum${i}_${piece * PIECE + j},
             &b_tile[warp * ${FRAGMENT * PIECE_PITCH}u + ${j * FRAGMENT_QUADS}u], ${PIECE_PITCH}u);
    #end
  write_piece(thread, ${i * FRAGMENT}u, ${piece * PIECE * FRAGMENT}u);
  #end
#end
}
