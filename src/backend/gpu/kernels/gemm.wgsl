// A register-tiled product in f32. The threads stand 16 down and THREADS / 16 across the tile, and
// fetch 4 by 4 blocks of a later step's operands while this step is multiplied.

#include "include/gemm_tile.wgsl"

// Both operands lie in workgroup memory as rows of one k: first a's TILE_K rows, then b's.
#define A_QUADS TILE_M / 4
#define B_QUADS TILE_N / 4
#define A_BLOCKS A_QUADS * TILE_K / 4
var<workgroup> staged: array<vec4f, ${TILE_K * (A_QUADS + B_QUADS)}>;

// Spreads the blocks of one column over the memory banks.
fn swizzle(quad: u32, k: u32) -> u32 {
  return quad ^ (k / 4u * ${32 / TILE_K}u);
}

#for side in 0..2
  #define X side == 0 ? "a" : "b"
  #define ALONG_K side == 0 ? A_ALONG_K : B_ALONG_K
  #define QUADS side == 0 ? A_QUADS : B_QUADS
// A block's quad of indices and its first k. Neighbouring threads read neighbouring memory.
fn ${X}_block(thread: u32) -> vec2u {
  #if ALONG_K
  return vec2(thread / ${TILE_K / 4}u, thread % ${TILE_K / 4}u * 4u);
  #else
  return vec2(thread % QUADS, thread / QUADS * 4u);
  #end
}

fn fetch_${X}(thread: u32, k: u32) -> mat4x4f {
  let block = ${X}_block(thread);
  let index = tile.${side == 0 ? "row" : "column"} + 4u * block.x;
  #for i in 0..4
  let span${i} = ${X}_span(index + ${ALONG_K ? i : 0}u, k + block.y + ${ALONG_K ? 0 : i}u);
  let quad${i} = ${X}_load4(span${i}.at, span${i}.count);
  #end
  return mat4x4f(quad0, quad1, quad2, quad3);
}

fn stage_${X}(thread: u32, start: u32, fetched: mat4x4f) {
  let block = ${X}_block(thread);
  let by_k = ${ALONG_K ? "transpose(fetched)" : "fetched"};
  #for i in 0..4
  staged[start + (block.y + ${i}u) * QUADS + swizzle(block.x, block.y)] = by_k[${i}];
  #end
}
#end

// A thread has a block of each operand, or one block of either.
#if THREADS == A_BLOCKS
fn fetch(thread: u32, k: u32) -> array<mat4x4f, 2> {
  return array(fetch_a(thread, k), fetch_b(thread, k));
}

fn stage(thread: u32, fetched: array<mat4x4f, 2>) {
  stage_a(thread, 0u, fetched[0]);
  stage_b(thread, ${TILE_K * A_QUADS}u, fetched[1]);
}
#else
fn fetch(thread: u32, k: u32) -> mat4x4f {
  if thread < A_BLOCKS { return fetch_a(thread, k); }
  return fetch_b(thread - A_BLOCKS, k);
}

fn stage(thread: u32, fetched: mat4x4f) {
  if thread < A_BLOCKS {
    stage_a(thread, 0u, fetched);
  } else {
    stage_b(thread - A_BLOCKS, ${TILE_K * A_QUADS}u, fetched);
  }
}
#end

#define WIDE THREADS / 16
#define DOWN TILE_M / 64
#define ACROSS TILE_N / 4 / WIDE

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let mine = find_tile(group);
  tile = mine;
  // Each 32 threads cover 4 by 8 quads, which takes the fewest reads of workgroup memory.
  let y = thread / ${4 * WIDE}u * 4u + thread / 16u % 2u * 2u + thread % 2u;
  let x = thread / 32u % ${WIDE / 8}u * 8u + thread / 2u % 8u;

#for i in 0..4 * DOWN
  #for j in 0..ACROSS
  var sum${i}_${j} = vec4f();
  #end
#end

  stage(thread, fetch(thread, mine.k_start));
  for (var step = mine.k_start; step < mine.k_end; step += TILE_K) {
    let fetched = fetch(thread, next_step(step));
    workgroupBarrier();
#define RUN UNROLL ? TILE_K : 2
    for (var first = 0u; first < TILE_K; first += RUN) {
#for offset in 0..RUN
      {
        let k = first + ${offset}u;
  #for i in 0..DOWN
        let a${i} = staged[k * A_QUADS + ${16 * i}u + swizzle(y, k)];
  #end
  #for j in 0..ACROSS
        let b${j} = staged[k * B_QUADS + ${TILE_K * A_QUADS + WIDE * j}u + swizzle(x, k)];
  #end
  // To and fro, so that each multiply shares an operand with the one before.
  #for i in 0..4 * DOWN
    #for n in 0..4 * ACROSS
      #define J i % 2 == 0 ? n : 4 * ACROSS - 1 - n
      #define SUM "sum${i}_${J / 4}[${J % 4}]"
        SUM = fma(a${i / 4}[${i % 4}], b${J / 4}[${J % 4}], SUM);
    #end
  #end
      }
#end
    }
    workgroupBarrier();
    stage(thread, fetched);
  }

  // Four rows' addends are read before the first store, which they could not overtake.
#for down in 0..DOWN
  #for j in 0..ACROSS
  {
    let row = mine.row + 4u * y + ${64 * down}u;
    let column = mine.column + 4u * x + ${4 * WIDE * j}u;
    #for i in 0..4
    let count${i} = count_inside(row + ${i}u, column);
    let addends${i} = load_addends(mine.out_batch, row + ${i}u, column, count${i});
    #end
    #for i in 0..4
    finish(mine.out_batch, row + ${i}u, column, count${i}, sum${4 * down + i}_${j}, addends${i});
    #end
  }
  #end
#end
}
