// A product of few rows with a quantized b (1, N, K). A team of LANES threads makes p.rounds quads of
// results. Each thread holds 32 values of a, and multiplies the matching run of every column by
// them. Under NORM, an RMS norm's factor is applied to the sums.

#include "include/epilogue.wgsl"

// Eight threads read their 256 values of a side by side and then swap them. Reading its own takes
// each thread several times as long.
#define SWAPPERS SHUFFLE_WIDTH >= 8 ? 8 : 1
#if INTEGERS
  #include "include/run_integers.wgsl"
#else
  #include "include/run_floats.wgsl"
#end

// A team sums in parts that need no barrier, where it can.
#define SHUFFLES SHUFFLE_WIDTH >= 4
#define PART SHUFFLES ? min(LANES, SHUFFLE_WIDTH) : LANES
#define PARTS THREADS / PART
#include "include/team_reduce.wgsl" NAME="part_sums", TYPE="vec4f", COMBINE="a + b", LANES=PART
#include "include/team_reduce.wgsl" NAME="part_sum", TYPE="f32", COMBINE="a + b", LANES=PART
var<workgroup> sums_by_part: array<array<f32, 4>, ${MAX_ROUNDS * PARTS}>;
var<workgroup> squares_by_part: array<f32, PARTS>;

struct Values {
  quads: array<HeldQuad, 8>,
  unit: f32,
  squares: f32,
}

// The values of a from k on, times the gain.
fn load_values(row: u32, k: u32, thread: u32) -> Values {
  var x: Values;
  var quads: array<vec4f, 8>;
#for i in 0..8
  let k${i} = k - 28u * (thread % SWAPPERS) + ${4 * i * SWAPPERS}u;
  let count${i} = select(left(p.k, k${i}), 4, EXACT == 1);
  quads[${i}] = a_load4(a_at(0u, row, k${i}), count${i});
  x.squares += dot(quads[${i}], quads[${i}]);
  #if has_norm_gain
  quads[${i}] *= norm_gain_load4(norm_gain_at(k${i}), count${i});
  #end
#end
  x.unit = unit_of(quads, thread);
#for i in 0..8
  x.quads[${i}] = hold(quads[${i}], x.unit);
#end
#for stage in 0..log2(SWAPPERS)
  #define APART 1 << stage
  #for pair in 0..4
    #define LOW "x.quads[${pair / APART * 2 * APART + pair % APART}]"
    #define HIGH "x.quads[${pair / APART * 2 * APART + pair % APART + APART}]"
  {
    let is_upper = (thread & APART) != 0u;
    let given = subgroupShuffleXor(select(HIGH, LOW, is_upper), ${APART}u);
    LOW = select(LOW, given, is_upper);
    HIGH = select(given, HIGH, is_upper);
  }
  #end
#end
  return x;
}

fn fetch_runs(column: u32, k: u32) -> array<b_Run, 4> {
  return array(
#for j in 0..4
    b_fetch(b_at(0u, b_row(column + ${j}u), k)),
#end
  );
}

// A part's sum of item `thread % 4`.
fn one_part_sum(items: vec4f, thread: u32) -> f32 {
  let is_upper = (thread & 2u) != 0u;
  let is_odd = (thread & 1u) != 0u;
#if SHUFFLES
  // At first a thread keeps half of its items, and gives its partner the others.
  let pair = select(items.xy, items.zw, is_upper) + subgroupShuffleXor(select(items.zw, items.xy, is_upper), 2u);
  var sum = select(pair.x, pair.y, is_odd) + subgroupShuffleXor(select(pair.y, pair.x, is_odd), 1u);
  #for step in 2..log2(PART)
  sum += subgroupShuffleXor(sum, ${1 << step}u);
  #end
  return sum;
#else
  let sums = part_sums(items, thread);
  let pair = select(sums.xy, sums.zw, is_upper);
  return select(pair.x, pair.y, is_odd);
#end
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

  var squares = 0.0;
  for (var start = 0u; start < p.k; start += ${32 * LANES}u) {
    // Past the edge of K, a's zeros cancel any finite run.
    let k = min(start + 32u * lane, p.k - 32u);
    var runs = fetch_runs(column, k);
    let x = load_values(row, start + 32u * lane, thread);
    let totals = totals_of(x.quads);
    squares += x.squares;
    for (var round = 0u; round < p.rounds; round++) {
      var dots: vec4f;
#for j in 0..4
      dots[${j}] = dot_run(runs[${j}], b_scaling(runs[${j}], k), x.quads, totals);
#end
      let sum = one_part_sum(dots * x.unit, thread);
      if thread % PART < 4u {
        let so_far = &sums_by_part[round * PARTS + thread / PART][thread % 4u];
        *so_far = select(*so_far, 0.0, start == 0u) + sum;
      }
      // Reading sooner takes registers, and so leaves fewer threads to hide the wait.
      if round + 1u < p.rounds { runs = fetch_runs(column + 4u * round + 4u, k); }
    }
  }
  let results = select(0, left(p.n, column + 4u * lane), lane < p.rounds);
  let addends = load_addends(0u, row, column + 4u * lane, results);
#if NORM
  squares = part_sum(squares, thread);
  if thread % PART == 0u { squares_by_part[thread / PART] = squares; }
#end
  workgroupBarrier();
  if lane >= p.rounds { return; }

  var sums = vec4f();
  squares = 0.0;
#for part in 0..LANES / PART
  let part${part} = sums_by_part[lane * PARTS + team * ${LANES / PART}u + ${part}u];
  sums += vec4(part${part}[0], part${part}[1], part${part}[2], part${part}[3]);
  #if NORM
  squares += squares_by_part[team * ${LANES / PART}u + ${part}u];
  #end
#end
#if NORM
  sums *= inverseSqrt(squares / f32(p.k) + p.epsilon);
#end
  finish(0u, row, column + 4u * lane, results, sums, addends);
}
