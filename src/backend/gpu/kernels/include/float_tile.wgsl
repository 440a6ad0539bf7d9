// One step of gemm.wgsl's operand X in workgroup memory: for each k, a row of SIDE values.
// fetch_X starts reading a step into registers, and stage_X stores it.

#define QUADS SIDE / 4
#define ROUNDS QUADS * TILE_K / THREADS
// Each four rows start in other memory banks, so that the stores of a transpose do not collide.
#define SKEW ALONG_K ? 32 / TILE_K : 0

// Not vectors, since a store to one part of a vector may write all of it.
var<workgroup> ${X}_tile: array<array<f32, 4>, ${TILE_K * QUADS + 8}>;
var<private> ${X}_fetched: array<vec4f, ROUNDS>;

fn ${X}_row_start(k: u32) -> u32 {
  return k * QUADS + k / 4u * SKEW;
}

// The index and k of a thread's quad. Neighbouring threads read neighbouring memory.
fn ${X}_piece(thread: u32, round: u32) -> vec2u {
#if ALONG_K
  return vec2(thread / ${TILE_K / 4}u + round * ${THREADS * 4 / TILE_K}u, thread % ${TILE_K / 4}u * 4u);
#else
  return vec2(thread % QUADS * 4u, thread / QUADS + round * ${THREADS / QUADS}u);
#end
}

fn fetch_${X}(thread: u32, first_index: u32, first_k: u32) {
#for round in 0..ROUNDS
  let piece${round} = ${X}_piece(thread, ${round}u);
  let span${round} = ${X}_span(first_index + piece${round}.x, first_k + piece${round}.y);
  ${X}_fetched[${round}] = ${X}_load4(span${round}.at, span${round}.count);
#end
}

fn stage_${X}(thread: u32) {
#for round in 0..ROUNDS
  {
    let piece = ${X}_piece(thread, ${round}u);
    let at = ${X}_row_start(piece.y) + piece.x / 4u;
    let v = ${X}_fetched[${round}];
  #if ALONG_K
    #for i in 0..4
    ${X}_tile[at + ${i * QUADS}u][piece.x % 4u] = v[${i}];
    #end
  #else
    ${X}_tile[at] = array(v.x, v.y, v.z, v.w);
  #end
  }
#end
}
