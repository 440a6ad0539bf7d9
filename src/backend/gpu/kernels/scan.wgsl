// Running totals along the middle axis of x (outer, n, inner), in parts of p.part_size entries.
// With `totals` it writes only each part's total. With `out` it starts each part from `carries`, the
// running totals of those.
//
// Either a team of LANES threads runs ALONG one line, or each thread takes four lines side by side.

#include "include/math.wgsl"

fn pair(a: T, b: T) -> T {
#if OP == "sum"
  return a + b;
#elif OP == "product"
  return a * b;
#else
  return select(a, b, !is_nan(a) && (is_nan(b) || b ${OP == "max" ? ">" : "<"} a));
#end
}

fn pairs(a: vec4<T>, b: vec4<T>) -> vec4<T> {
  return vec4(pair(a.x, b.x), pair(a.y, b.y), pair(a.z, b.z), pair(a.w, b.w));
}

fn neutral() -> vec4<T> {
  return vec4(bitcast<T>(p.neutral));
}

fn load(outer: u32, i: u32, inner: u32, count: i32) -> vec4<T> {
  return select(neutral(), vec4<T>(x_load4(x_at(outer, i, inner), count)), first_lanes(count));
}

#if ALONG
  #include "include/team_scan.wgsl" NAME="team_scan", TYPE="vec4<${T}>", THREADS=256, COMBINE="pairs(a, b)", NEUTRAL="neutral()"

fn running(v: vec4<T>) -> vec4<T> {
  let second = pair(v.x, v.y);
  return vec4(v.x, second, pair(second, v.z), pair(second, pair(v.z, v.w)));
}
#end

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let item = group * ${256 / LANES}u + thread / LANES;
  let lane = thread % LANES;
  let lines = ${ALONG ? "p.inner" : "ceil_div(p.inner, 4u)"};
  let inner = item % lines * ${ALONG ? 1 : 4}u;
  let part = item / lines % p.parts;
  let outer = item / lines / p.parts;
  let end = select(0u, min(p.n, (part + 1u) * p.part_size), outer < p.outer);
  let width = select(0, ${ALONG ? "1" : "left(p.inner, inner)"}, outer < p.outer);

  var total = neutral();
#if has_carries
  if p.first_part + part > 0u && width > 0 {
    total = carries_load4(carries_at(outer, p.first_part + part - 1u, inner), width)${ALONG ? ".xxxx" : ""};
  }
#end

#define STEP ALONG ? 4 * LANES : 1
  for (var done = 0u; done < p.part_size; done += ${4 * STEP}u) {
    let first = part * p.part_size + done + 4u * lane;
#for k in 0..4
    let i${k} = first + ${k * STEP}u;
    let count${k} = ${ALONG ? "left(end," : "select(0, width, end >"} i${k});
    var v${k} = load(outer, i${k}, inner, count${k});
#end
#if has_totals
    total = pairs(total, pairs(pairs(v0, v1), pairs(v2, v3)));
#else
  #if ALONG
    #for k in 0..4
    v${k} = running(v${k});
    #end
    let team = team_scan(vec4(v0.w, v1.w, v2.w, v3.w), thread);
  #end
  #for k in 0..4
    #if ALONG
    v${k} = pairs(pairs(total, vec4(team.before[${k}])), v${k});
    total = pairs(total, vec4(team.all[${k}]));
    #else
    total = pairs(total, v${k});
    v${k} = total;
    #end
    out_store4(out_at(outer, i${k}, inner), count${k}, vec4<out_scalar>(v${k}));
  #end
#end
  }

#if has_totals
  #if ALONG
  total = running(team_scan(total, thread).all).wwww;
  #end
  if lane == 0u { totals_store4(totals_at(outer, p.first_part + part, inner), width, total); }
#end
}
