// b_tile of gemm_matrix.wgsl for a quantized b: half_tile.wgsl's calls, by runs of 32 values. They
// are fetched packed, and dequantised as they are staged.

#define RUNS TILE_K / 32
#define ROUNDS (TILE_N * RUNS + THREADS - 1) / THREADS
#define PITCH TILE_K / 8 + 1

const b_tile_pitch = ${PITCH}u;
var<private> b_tile_fetched: array<b_Run, ROUNDS>;
var<private> b_tile_k: u32;

// Two neighbours read one row's 32 bytes; more would store to the same memory banks.
#define ABREAST min(RUNS, 2)
fn b_tile_piece(thread: u32, round: u32) -> vec2u {
  let piece = (thread + round * THREADS) % ${TILE_N * RUNS}u;
  return vec2(piece / ABREAST % TILE_N, piece % ABREAST + piece / ${ABREAST * TILE_N}u * ABREAST);
}

fn fetch_b_tile(thread: u32, row: u32, k: u32) {
  b_tile_k = k;
#for round in 0..ROUNDS
  let piece${round} = b_tile_piece(thread, ${round}u);
  // Past the edge of K, a's zeros cancel any finite run.
  let k${round} = k + 32u * piece${round}.y;
  b_tile_fetched[${round}] = b_fetch(b_at(0u, b_row(row + piece${round}.x), ${EXACT_K ? "" : "min"}(k${round}${EXACT_K ? "" : ", p.k - 32u"})));
#end
}

fn stage_b_tile(thread: u32, start: u32) {
#for round in 0..ROUNDS
  {
    let piece = b_tile_piece(thread, ${round}u);
    let run = b_tile_fetched[${round}];
    let scaling = b_scaling(run, b_tile_k + 32u * piece.y);
  #for octet in 0..4
    tiles[start + piece.x * PITCH + 4u * piece.y + ${octet}u] =
        bitcast<vec4f>(pack_octet(mat2x4f(b_decode(run, scaling, ${2 * octet}u), b_decode(run, scaling, ${2 * octet + 1}u))));
  #end
  }
#end
}
