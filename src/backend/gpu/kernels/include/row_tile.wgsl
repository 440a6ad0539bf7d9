// BLOCK streamed rows of the tensor X in workgroup memory, for attention_registers.wgsl.

#define TILE_QUADS BLOCK * QUADS
var<workgroup> ${X}_tile: array<vec4f, TILE_QUADS>;

fn stage_${X}(first_row: u32, thread: u32) {
  // Several reads at a time, so that their latencies overlap.
#define ROUNDS min((TILE_QUADS + THREADS - 1) / THREADS, UNROLL ? 4 : 1)
  for (var start = 0u; start < TILE_QUADS; start += ${ROUNDS * THREADS}u) {
#for n in 0..ROUNDS
    let item${n} = (start + thread + ${n * THREADS}u) % TILE_QUADS;
    let quad${n} = ${X}_row_quad(first_row + item${n} / QUADS, item${n} % QUADS * 4u);
#end
#for n in 0..ROUNDS
    ${X}_tile[item${n}] = quad${n};
#end
  }
}

// One of this lane's quads of the run's row j.
fn ${X}_streamed(run: u32, j: u32, owned: u32) -> vec4f {
  return ${X}_tile[run * QUADS + (streamed_row(0u, j) * QUADS + lane) + owned * LANES];
}
