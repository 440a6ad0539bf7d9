// A product of few rows with a quantized b (1, N, K). A team of LANES threads makes p.rounds quads of
// results. Each thread holds 32 values of a, and multiplies the matching run of every column by
// them, while the next four runs are read. Under NORM, an RMS norm's factor is applied to the sums.

#include "include/epilogue.wgsl"

// A team sums in parts that need no barrier, where it can.
#define PART SHUFFLE_WIDTH > 1 ? min(LANES, SHUFFLE_WIDTH) : LANES
#include "include/team_reduce.wgsl" NAME="part_sums", TYPE="vec4f", COMBINE="a + b", LANES=PART
#include "include/team_reduce.wgsl" NAME="part_sum", TYPE="f32", COMBINE="a + b", LANES=PART
#define PARTS THREADS / PART
var<workgroup> sums_by_part: array<vec4f, ${MAX_ROUNDS * PARTS}>;
var<workgroup> squares_by_part: array<f32, PARTS>;

struct Values {
  quads: array<vec4f, 8>,
  totals: vec2f,  // of each half
  squares: f32,
}

// The values of a from k on, times the gain.
fn load_values(row: u32, k: u32, thread: u32) -> Values {
  var x: Values;
  // Eight threads read their 256 values side by side and then swap them. Reading its own takes
  // each thread several times as long.
#define SWAPS SHUFFLE_WIDTH >= 8
  let first = k${SWAPS ? " - 28u * (thread % 8u)" : ""};
#for i in 0..8
  let k${i} = first + ${i * (SWAPS ? 32 : 4)}u;
  var quad${i} = a_load4(a_at(0u, row, k${i}), left(p.k, k${i}));
  x.squares += dot(quad${i}, quad${i});
  #if has_norm_gain
  quad${i} *= norm_gain_load4(norm_gain_at(k${i}), left(p.k, k${i}));
  #end
#end
#for stage in 0..3 * SWAPS
  #define APART 1 << stage
  #for pair in 0..4
    #define LOW pair / APART * 2 * APART + pair % APART
  {
    let is_upper = (thread & APART) != 0u;
    let given = subgroupShuffleXor(select(quad${LOW + APART}, quad${LOW}, is_upper), ${APART}u);
    quad${LOW} = select(quad${LOW}, given, is_upper);
    quad${LOW + APART} = select(given, quad${LOW + APART}, is_upper);
  }
  #end
#end
  x.quads = array(quad0, quad1, quad2, quad3, quad4, quad5, quad6, quad7);
  x.totals = vec2(sum_of(quad0 + quad1 + quad2 + quad3), sum_of(quad4 + quad5 + quad6 + quad7));
  return x;
}

fn fetch_runs(column: u32, k: u32) -> array<b_Run, 4> {
  return array(
#for j in 0..4
    b_fetch(b_at(0u, b_row(column + ${j}u), k)),
#end
  );
}

fn dot_run(run: b_Run, k: u32, x: Values) -> f32 {
  let scaling = b_scaling(run, k);
#for half in 0..2
  var lanes${half} = vec2f();
  #for quad in 4 * half..4 * half + 4
  let codes${quad} = b_quad_codes(run, ${quad}u);
  lanes${half} = fma(codes${quad}.xy, x.quads[${quad}].xy, fma(codes${quad}.zw, x.quads[${quad}].zw, lanes${half}));
  #end
#end
  let sum = dot(scaling.xz, vec2(lanes0.x + lanes0.y, lanes1.x + lanes1.y));
  return sum${b_shifted ? " + dot(scaling.yw, x.totals)" : ""};
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  // Rows vary fastest, so that they find b in the cache.
  let row = group % p.m;
  let team = thread / LANES;
  let lane = thread % LANES;
  let column = (group / p.m * ${THREADS / LANES}u + team) * 4u * p.rounds;
  let results = select(0, left(p.n, column + 4u * lane), lane < p.rounds);
  let addends = load_addends(0u, row, column + 4u * lane, results);

  var squares = 0.0;
  for (var start = 0u; start < p.k; start += ${32 * LANES}u) {
    // Past the edge of K, a's zeros cancel any finite run.
    let k = min(start + 32u * lane, p.k - 32u);
    var next = fetch_runs(column, k);
    let x = load_values(row, start + 32u * lane, thread);
    squares += x.squares;
    for (var round = 0u; round < p.rounds; round++) {
      let runs = next;
      if round + 1u < p.rounds { next = fetch_runs(column + 4u * round + 4u, k); }
      let sums = part_sums(vec4(dot_run(runs[0], k, x), dot_run(runs[1], k, x),
                                dot_run(runs[2], k, x), dot_run(runs[3], k, x)), thread);
      if thread % PART == 0u {
        let at = round * PARTS + thread / PART;
        sums_by_part[at] = select(sums_by_part[at], vec4f(), start == 0u) + sums;
      }
    }
  }
#if NORM
  squares = part_sum(squares, thread);
  if thread % PART == 0u { squares_by_part[thread / PART] = squares; }
#end
  workgroupBarrier();
  if lane >= p.rounds { return; }

  var sums = vec4f();
  squares = 0.0;
#for part in 0..LANES / PART
  sums += sums_by_part[lane * PARTS + team * ${LANES / PART}u + ${part}u];
  #if NORM
  squares += squares_by_part[team * ${LANES / PART}u + ${part}u];
  #end
#end
#if NORM
  sums *= inverseSqrt(squares / f32(p.k) + p.epsilon);
#end
  finish(0u, row, column + 4u * lane, results, sums, addends);
}
