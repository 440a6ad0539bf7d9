// NAME: ROWS by COLUMNS of f16 in workgroup memory. LOAD(row, column) gives eight packed values.
// fetch_NAME starts reading a tile into registers, and stage_NAME stores it.
// It goes to the kernel's vec4f array INTO from entry `start` on, and takes ROWS * NAME_pitch entries.
//
// Work between the two hides the reads only if no branch or loop edge lies between them, and a
// barrier comes just before the store. Otherwise NVIDIA's compiler moves the reads to the store.

#define OCTETS COLUMNS / 8
#define ROUNDS (ROWS * OCTETS + THREADS - 1) / THREADS
// Sixteen bytes of padding put the rows of a fragment in different memory banks.
#define PITCH OCTETS + 1

const ${NAME}_pitch = ${PITCH}u;
var<private> ${NAME}_fetched: array<vec4u, ROUNDS>;

// Threads that are left over repeat the first pieces.
fn ${NAME}_piece(thread: u32, round: u32) -> vec2u {
  var piece = thread + round * THREADS;
#if ROWS * OCTETS % THREADS != 0
  piece %= ${ROWS * OCTETS}u;
#end
#if OCTETS == 4 && ROWS % 8 == 0
  // Eight threads store at once. Neighbouring rows would share a bank, and rows four apart do not.
  return vec2(piece / 32u * 8u + piece / 8u % 4u + (piece & 4u), piece % 4u);
#else
  return vec2(piece / OCTETS, piece % OCTETS);
#end
}

fn fetch_${NAME}(thread: u32, row: u32, column: u32) {
#for round in 0..ROUNDS
  let piece${round} = ${NAME}_piece(thread, ${round}u);
  ${NAME}_fetched[${round}] = LOAD(row + piece${round}.x, column + 8u * piece${round}.y);
#end
}

fn stage_${NAME}(thread: u32, start: u32) {
#for round in 0..ROUNDS
  let piece${round} = ${NAME}_piece(thread, ${round}u);
  INTO[start + piece${round}.x * PITCH + piece${round}.y] = bitcast<vec4f>(${NAME}_fetched[${round}]);
#end
}
