// Reduces the middle axis of x (outer, n, inner) into out (outer, parts, inner): part j covers
// p.part_size entries. An arg reduction writes the winning values and, in out_index, their indices;
// a later pass over those reads x_index. The parts of a spread pass on their counts that way, and
// their means in out_mean.
//
// A workgroup is LANES threads along n by 256 / LANES across. Each loads four entries ALONG n, or
// else four across.

#define EXTREME OP == "max" || OP == "min"
#define ACROSS 256 / LANES
#define HELD EXTREME ? "u32" : T
#define NEUTRAL OP == "product" ? 1 : 0

const nothing = 0xFFFFFFFFu;

struct Best {
  value: vec4<HELD>,
  index: vec4u,
#if OP == "spread"
  mean: vec4f,
#end
}

var<workgroup> shared_best: array<Best, 256>;

#if EXTREME
// An extreme is the largest of unsigned keys, which takes few instructions and lets NaN win.
const top_bit = vec4(0x80000000u);
const key_flip = vec4(${OP == "min" ? "0xFFFFFFFFu" : "0u"});
// Subtracting this wraps the NaNs that sort below an infinity round to the top.
const low_nans = vec4(0x007FFFFFu);

fn held(value: vec4<T>) -> vec4u {
  let bits = bitcast<vec4u>(value);
  #if T == "f32" && has_out_index
  // Where the index matters, -0 ties with 0, and every NaN with the others.
  let magnitude = bits & ~top_bit;
  let key = select(bits | top_bit, top_bit - magnitude, bits >= top_bit);
  return select(key ^ key_flip, vec4(nothing), magnitude > vec4(0x7F800000u));
  #elif T == "f32"
  return (bits ^ (bitcast<vec4u>(bitcast<vec4i>(bits) >> vec4(31u)) | top_bit) ^ key_flip) - low_nans;
  #else
  return bits ^ key_flip ${T == "i32" ? "^ top_bit" : ""};
  #end
}

fn released(best: vec4u) -> vec4<T> {
  let key = best ^ key_flip;
  #if T == "f32" && has_out_index
  let bits = select(top_bit | (top_bit - key), key ^ top_bit, key >= top_bit);
  return bitcast<vec4f>(select(bits, vec4(0x7FC00000u), best == vec4(nothing)));
  #elif T == "f32"
  let unwrapped = (best + low_nans) ^ key_flip;
  return bitcast<vec4f>(select(~unwrapped, unwrapped ^ top_bit, unwrapped >= top_bit));
  #else
  return bitcast<vec4<T>>(key ${T == "i32" ? "^ top_bit" : ""});
  #end
}
#end

fn combine(a: Best, b: Best) -> Best {
#if OP == "spread"
  // Chan's rule for joining two samples. Counts are the bits of floats, as converting is slow.
  let before = bitcast<vec4f>(a.index);
  let count = before + bitcast<vec4f>(b.index);
  let gap = b.mean - a.mean;
  let shift = gap * (bitcast<vec4f>(b.index) / max(count, vec4(1.0)));
  return Best(a.value + b.value + gap * (shift * before), bitcast<vec4u>(count), a.mean + shift);
#elif !EXTREME
  return Best(a.value ${OP == "product" ? "*" : "+"} b.value, a.index);
#elif has_out_index
  let wins = (b.value > a.value) | ((b.value == a.value) & (b.index < a.index));
  return Best(max(a.value, b.value), select(a.index, b.index, wins));
#else
  return Best(max(a.value, b.value), a.index);
#end
}

fn load(outer: u32, i: u32, inner: u32, count: i32, centres: vec4<T>) -> Best {
  let loaded = vec4<T>(x_load4(x_at(outer, i, inner), count));
#if has_x_index
  let index = vec4u(x_index_load4(x_index_at(outer, i, inner), count));
#else
  let index = p.first_index + i + vec4(0u, 1u, 2u, 3u) * ${ALONG}u;
#end
#if has_x_mean
  return Best(loaded, index, x_mean_load4(x_mean_at(outer, i, inner), count));
#elif OP == "spread"
  let finite = (bitcast<vec4u>(loaded) & vec4(0x7FFFFFFFu)) < vec4(0x7F800000u);
  return Best(select(vec4(float_from_bits(0x7FC00000u)), vec4f(), finite), select(vec4u(), bitcast<vec4u>(vec4(1.0f)), first_lanes(count)),
              select(vec4f(), loaded - centres, first_lanes(count)));
#else
  let value = ${EXTREME ? "held(loaded)" : OP == "sum_of_squares" ? "loaded * loaded" : "loaded"};
  return Best(select(vec4<HELD>(NEUTRAL), value, first_lanes(count)),
              select(vec4(nothing), index, first_lanes(count)));
#end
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
#if !has_centre
  let centres = vec4<T>();
#elif ALONG
  let centres = vec4f(f32(centre_load(centre_at(min(outer, p.outer - 1u), inner))));
#else
  let centres = vec4f(centre_load4(centre_at(min(outer, p.outer - 1u), inner), left(p.inner, inner)));
#end

  #define STEP ALONG ? 4 : 1
  var best = Best(vec4<HELD>(NEUTRAL), ${OP == "spread" ? "vec4u(), vec4f()" : "vec4(nothing)"});
  for (var first = part * p.part_size + lane * STEP; first < end; first += ${4 * LANES * STEP}u) {
#for unrolled in 0..4
    {
      let i = first + ${unrolled * LANES * STEP}u;
      let count = ${ALONG ? "left(end, i)" : "select(0, left(p.inner, inner), i < end)"};
      best = combine(best, load(outer, i, inner, count, centres));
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
  best = combine(best, Best(best.value.zwxy, best.index.zwxy${OP == "spread" ? ", best.mean.zwxy" : ""}));
  best = combine(best, Best(best.value.yxwz, best.index.yxwz${OP == "spread" ? ", best.mean.yxwz" : ""}));
  let count = 1;
#else
  let count = left(p.inner, inner);
#end
#if has_out
  #if EXTREME
  let result = released(best.value);
  #else
  let result = best.value${T == "f32" ? " * p.scale" : ""};
  #end
  #if out_dtype == "bool"
  out_store4(out_at(outer, part, inner), count, vec4u(result != vec4<T>()));
  #else
  out_store4(out_at(outer, part, inner), count, vec4<out_scalar>(result));
  #end
#end
#if has_out_mean
  out_mean_store4(out_mean_at(outer, part, inner), count, best.mean);
#end
#if has_out_index
  out_index_store4(out_index_at(outer, part, inner), count, vec4i(best.index));
#end
}
