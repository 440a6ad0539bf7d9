// Reduces the middle axis of x (outer, n, inner) into out (outer, parts, inner): part j covers
// p.part_size entries. An arg reduction writes the winning values and, in out_index, their indices;
// a later pass over those reads x_index.
//
// A workgroup is LANES threads along n by 256 / LANES across. Each loads four entries ALONG n, or
// else four across.

#include "include/math.wgsl"
#define SUMS OP == "sum" || OP == "sum_of_squares"
#define ACROSS 256 / LANES

const nothing = 0xFFFFFFFFu;

struct Best {
  value: vec4<T>,
  index: vec4u,
}

var<workgroup> shared_best: array<Best, 256>;

fn combine(a: Best, b: Best) -> Best {
#if SUMS
  return Best(a.value + b.value, a.index);
#else
  var best = a;
  #for i in 0..4
  {
    let x = a.value[${i}];
    let y = b.value[${i}];
    let earlier = b.index[${i}] < a.index[${i}];
    var wins = y ${OP == "max" ? ">" : "<"} x || (y == x && earlier);
    if is_nan(x) || is_nan(y) { wins = is_nan(y) && (!is_nan(x) || earlier); }
    if b.index[${i}] != nothing && (wins || a.index[${i}] == nothing) {
      best.value[${i}] = y;
      best.index[${i}] = b.index[${i}];
    }
  }
  #end
  return best;
#end
}

fn load(outer: u32, i: u32, inner: u32, count: i32) -> Best {
  let value = vec4<T>(x_load4(x_at(outer, i, inner), count));
#if has_x_index
  let index = vec4u(x_index_load4(x_index_at(outer, i, inner), count));
#else
  let index = p.first_index + i + vec4(0u, 1u, 2u, 3u) * ${ALONG}u;
#end
  return Best(${OP == "sum_of_squares" ? "value * value" : "value"},
              select(vec4(nothing), index, first_lanes(count)));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  // Neighbouring threads read neighbouring memory.
#if ALONG
  let lane = thread % LANES;
  let item = group / p.parts * ACROSS + thread / LANES;
  let outer = item / p.inner;
  let inner = item % p.inner;
#else
  let lane = thread / ACROSS;
  let item = group / p.parts * ACROSS + thread % ACROSS;
  let outer = item / ceil_div(p.inner, 4u);
  let inner = item % ceil_div(p.inner, 4u) * 4u;
#end
  let part = group % p.parts;
  let end = select(0u, min(p.n, (part + 1u) * p.part_size), outer < p.outer);

  #define STEP ALONG ? 4 : 1
  var best = Best(vec4<T>(), vec4(nothing));
  for (var first = part * p.part_size + lane * STEP; first < end; first += ${4 * LANES * STEP}u) {
#for unrolled in 0..4
    {
      let i = first + ${unrolled * LANES * STEP}u;
      let count = ${ALONG ? "left(end, i)" : "select(0, left(p.inner, inner), i < end)"};
      best = combine(best, load(outer, i, inner, count));
    }
#end
  }

#for halving in 0..log2(LANES)
  #define HALF LANES / (2 << halving)
  if lane >= HALF && lane < ${2 * HALF} { shared_best[thread] = best; }
  workgroupBarrier();
  if lane < HALF { best = combine(best, shared_best[thread + ${HALF * (ALONG ? 1 : ACROSS)}u]); }
#end
  if lane != 0u || outer >= p.outer { return; }

#if ALONG
  best = combine(best, Best(best.value.zwxy, best.index.zwxy));
  best = combine(best, Best(best.value.yxwz, best.index.yxwz));
  let count = 1;
#else
  let count = left(p.inner, inner);
#end
#if has_out
  #if SUMS && T == "f32"
  best.value *= p.scale;
  #end
  #if out_dtype == "bool"
  best.value = vec4<T>(best.value != vec4<T>());
  #end
  out_store4(out_at(outer, part, inner), count, vec4<out_scalar>(best.value));
#end
#if has_out_index
  out_index_store4(out_index_at(outer, part, inner), count, vec4i(best.index));
#end
}
