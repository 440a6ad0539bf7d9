// NAME: ROWS by COLUMNS of f16 in workgroup memory. LOAD(row, column) gives eight packed values.
// fetch_NAME starts reading a tile into registers, and stage_NAME stores it.
// The array has at least LEAST entries, and is typed so that f32 fragments can be stored to it too.
//
// Work between the two hides the reads only if no branch or loop edge lies between them, and a
// barrier comes just before the store. Otherwise NVIDIA's compiler moves the reads to the store.

#define OCTETS COLUMNS / 8
#define ROUNDS (ROWS * OCTETS + THREADS - 1) / THREADS
// Sixteen bytes of padding put the rows of a fragment in different memory banks.
#define PITCH OCTETS + 1

const ${NAME}_pitch = ${PITCH}u;
var<workgroup> NAME: array<vec4f, ${max(ROWS * PITCH, LEAST)}>;
var<private> ${NAME}_fetched: array<vec4u, ROUNDS>;

// Threads that are left over repeat the first pieces.
fn ${NAME}_piece(thread: u32, round: u32) -> vec2u {
  var piece = thread + round * THREADS;
#if ROWS * OCTETS % THREADS != 0
  piece %= ${ROWS * OCTETS}u;
#end
  return vec2(piece / OCTETS, piece % OCTETS);
}

fn fetch_${NAME}(thread: u32, row: u32, column: u32) {
#for round in 0..ROUNDS
  let piece${round} = ${NAME}_piece(thread, ${round}u);
  ${NAME}_fetched[${round}] = LOAD(row + piece${round}.x, column + 8u * piece${round}.y);
#end
}

fn stage_${NAME}(thread: u32) {
#for round in 0..ROUNDS
  let piece${round} = ${NAME}_piece(thread, ${round}u);
  NAME[piece${round}.x * PITCH + piece${round}.y] = bitcast<vec4f>(${NAME}_fetched[${round}]);
#end
}
