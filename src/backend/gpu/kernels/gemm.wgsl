// A register-tiled product in f32. The threads stand 16 down and THREADS / 16 across the tile, and
// fetch a later step's operands while this step is multiplied.

#include "include/gemm_tile.wgsl"
#include "include/float_tile.wgsl" X="a", SIDE=TILE_M, ALONG_K=A_ALONG_K
#include "include/float_tile.wgsl" X="b", SIDE=TILE_N, ALONG_K=B_ALONG_K

fn fetch(thread: u32, k: u32) {
  fetch_a(thread, tile.row, k);
  fetch_b(thread, tile.column, k);
}

fn stage(thread: u32) {
  stage_a(thread);
  stage_b(thread);
}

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

  fetch(thread, mine.k_start);
  stage(thread);
  for (var step = mine.k_start; step < mine.k_end; step += TILE_K) {
    fetch(thread, next_step(step));
    workgroupBarrier();
#define RUN UNROLL ? TILE_K : 2
    for (var first = 0u; first < TILE_K; first += RUN) {
#for offset in 0..RUN
      {
        let k = first + ${offset}u;
  #for i in 0..DOWN
        let a${i} = a_tile[a_row_start(k) + ${16 * i}u + y];
  #end
  #for j in 0..ACROSS
        let b${j} = b_tile[b_row_start(k) + ${WIDE * j}u + x];
  #end
  // To and fro, so that each multiply shares an operand with the one before.
  #for j in 0..4 * ACROSS
    #for n in 0..4 * DOWN
      #define I j % 2 == 0 ? n : 4 * DOWN - 1 - n
      #define SUM "sum${I}_${j / 4}[${j % 4}]"
        SUM = fma(b${j / 4}[${j % 4}], a${I / 4}[${I % 4}], SUM);
    #end
  #end
      }
#end
    }
    workgroupBarrier();
    stage(thread);
  }

  // Sums that are stored as they are must lie in aligned registers, whose banks then collide in the
  // loop above. A factor that the compiler cannot see through frees them.
  let one = f32(min(p.k, 1u));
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
    finish(mine.out_batch, row + ${i}u, column, count${i}, one * sum${4 * down + i}_${j}, addends${i});
    #end
  }
  #end
#end
}
