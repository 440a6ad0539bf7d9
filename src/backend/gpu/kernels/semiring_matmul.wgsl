// A tiled product whose multiplication and addition are chosen; core/semiring_kernel_args.h
// defines the passes. Here b is (batch, N, K) and out is (batch, parts, M, N): each part folds a
// stretch of K. A thread holds QUADS × QUADS blocks of 4 × 4 results, 64 apart.

#include "include/pair_terms.wgsl"

#define SIDE 64 * QUADS
#define DEPTH 16
// The spare quad spreads the writes of neighbouring k over the banks.
#define PITCH 16 * QUADS + 1
#define OPERANDS has_winners ? 3 : 2

#for n in 0..OPERANDS
  #define X n == 0 ? "a" : n == 1 ? "b" : "winners"
  #define SIZE n == 1 ? "p.n" : "p.m"
var<workgroup> ${X}_tile: array<V, ${DEPTH * PITCH}>;

// The quad and the k that a thread fetches, so that neighbours read neighbouring memory.
fn ${X}_share(thread: u32) -> vec2u {
  let place = vec2(thread % 16u, thread / 16u);
  return select(place, place.yx, p.${X}_stride2 < p.${X}_stride1);
}

fn ${X}_fetch(batch: u32, line: u32, k: u32, end: u32) -> V {
  return ${X}_load4(${X}_at(batch, line, k), select(0, left(SIZE, line), k < end));
}
#end

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  var rest = group_index(id);
  if rest >= p.groups { return; }
  let first_column = rest % ceil_div(p.n, SIDE) * SIDE;
  rest /= ceil_div(p.n, SIDE);
  let first_row = rest % ceil_div(p.m, SIDE) * SIDE;
  rest /= ceil_div(p.m, SIDE);
  let part = rest % p.parts;
  let batch = rest / p.parts;
  let start = part * p.part_depth;
  let end = min(start + p.part_depth, p.k);
  let across = thread % 16u;
  let down = thread / 16u;

#for r in 0..4 * QUADS
  let row${r} = first_row + 4u * down + ${r / 4 * 64 + r % 4}u;
#end
#for c in 0..QUADS
  let column${c} = first_column + 4u * across + ${64 * c}u;
  #for r in 0..4 * QUADS
  let count${r}_${c} = select(0, left(p.n, column${c}), row${r} < p.m);
  var total${r}_${c} = V(bitcast<T>(p.neutral));
  if p.continues != 0u {
    total${r}_${c} = out_load4(out_at(batch, part, row${r}, column${c}), count${r}_${c});
  }
    #if has_centre
  let centre${r}_${c} = centre_load4(centre_at(batch, row${r}, column${c}), count${r}_${c});
    #else
  let centre${r}_${c} = V();
    #end
  #end
#end

#for n in 0..OPERANDS
  #define X n == 0 ? "a" : n == 1 ? "b" : "winners"
  let ${X}_own = ${X}_share(thread);
  let ${X}_line = ${n == 1 ? "first_column" : "first_row"} + 4u * ${X}_own.x;
  #for q in 0..QUADS
  var ${X}_next${q} = ${X}_fetch(batch, ${X}_line + ${64 * q}u, start + ${X}_own.y, end);
  #end
#end

  for (var k = start; k < end; k += DEPTH) {
    // The next tile travels to registers while this one is used.
#for n in 0..OPERANDS
  #define X n == 0 ? "a" : n == 1 ? "b" : "winners"
  #for q in 0..QUADS
    ${X}_tile[${X}_own.y * PITCH + ${X}_own.x + ${16 * q}u] = ${X}_next${q};
    ${X}_next${q} = ${X}_fetch(batch, ${X}_line + ${64 * q}u, k + DEPTH + ${X}_own.y, end);
  #end
#end
    workgroupBarrier();

    let steps = min(end - k, DEPTH);
    for (var s = 0u; s < steps; s++) {
#for q in 0..QUADS
      let a${q} = a_tile[s * PITCH + down + ${16 * q}u];
      let b${q} = b_tile[s * PITCH + across + ${16 * q}u];
  #if has_winners
      let beside${q} = winners_tile[s * PITCH + down + ${16 * q}u];
  #elif has_weights
      let beside${q} = V(weights_load(weights_at(k + s)));
  #else
      let beside${q} = V();
  #end
#end
#for r in 0..4 * QUADS
  #for c in 0..QUADS
      total${r}_${c} = fold_step(total${r}_${c}, V(a${r / 4}[${r % 4}]), V(beside${r / 4}[${r % 4}]), b${c}, centre${r}_${c});
  #end
#end
    }
    workgroupBarrier();
  }

#for r in 0..4 * QUADS
  #for c in 0..QUADS
  if count${r}_${c} > 0 {
    out_store4(out_at(batch, part, row${r}, column${c}), count${r}_${c}, total${r}_${c});
  }
  #end
#end
}
