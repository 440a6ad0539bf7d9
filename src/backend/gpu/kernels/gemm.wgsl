// A register-tiled product in f32. Each of 256 threads makes TILE_M / 16 by TILE_N / 16 results, and
// fetches a 4 by 4 block of the next step's operands while this step is multiplied.

#include "include/gemm_tile.wgsl"

// Both operands lie in workgroup memory as rows of one k: first a's TILE_K rows, then b's.
#define A_QUADS TILE_M / 4
#define B_QUADS TILE_N / 4
#define A_BLOCKS A_QUADS * TILE_K / 4
#define STAGE TILE_K * (A_QUADS + B_QUADS)
var<workgroup> staged: array<vec4f, ${STAGES * STAGE}>;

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

fn fetch(thread: u32, k: u32) -> mat4x4f {
  if thread < A_BLOCKS { return fetch_a(thread, k); }
  return fetch_b(thread - A_BLOCKS, k);
}

fn stage(thread: u32, start: u32, fetched: mat4x4f) {
  if thread < A_BLOCKS {
    stage_a(thread, start, fetched);
  } else {
    stage_b(thread - A_BLOCKS, start + ${TILE_K * A_QUADS}u, fetched);
  }
}

#define DOWN TILE_M / 64
#define ACROSS TILE_N / 64

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let mine = find_tile(group);
  tile = mine;
  // Each 32 threads cover 4 by 8 quads, which takes the fewest reads of workgroup memory.
  let y = thread / 64u * 4u + thread / 8u % 4u;
  let x = thread / 32u % 2u * 8u + thread % 8u;

#for i in 0..4 * DOWN
  #for j in 0..ACROSS
  var sum${i}_${j} = vec4f();
  #end
#end

  var start = 0u;
  stage(thread, start, fetch(thread, mine.k_start));
  for (var step = mine.k_start; step < mine.k_end; step += TILE_K) {
    workgroupBarrier();
    let fetched = fetch(thread, next_step(step));
#define RUN UNROLL ? TILE_K : 2
    for (var first = 0u; first < TILE_K; first += RUN) {
#for offset in 0..RUN
      {
        let k = first + ${offset}u;
  #for i in 0..DOWN
        let a${i} = staged[start + k * A_QUADS + ${16 * i}u + swizzle(y, k)];
  #end
  #for j in 0..ACROSS
        let b${j} = staged[start + k * B_QUADS + ${TILE_K * A_QUADS + 16 * j}u + swizzle(x, k)];
  #end
  #for i in 0..4 * DOWN
    #for j in 0..ACROSS
        sum${i}_${j} = fma(vec4(a${i / 4}[${i % 4}]), b${j}, sum${i}_${j});
    #end
  #end
      }
#end
    }
#if STAGES == 1
    workgroupBarrier();
#else
    start = STAGE - start;
#end
    stage(thread, start, fetched);
  }

#for i in 0..4 * DOWN
  #for j in 0..ACROSS
  finish_inside(mine.out_batch, mine.row + 4u * y + ${i / 4 * 64 + i % 4}u,
                mine.column + 4u * x + ${64 * j}u, sum${i}_${j});
  #end
#end
}
