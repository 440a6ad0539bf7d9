// Rounds of a Jacobi sweep over the columns of w = a v, with p.size of them. Each round pairs them
// all off, as in a round-robin tournament, and LANES threads turn a pair in w and in v so that its
// entry of wᴴ w vanishes, or if HERMITIAN its entry of vᴴ w.
//
// A matrix has p.slots teams. They must share a workgroup if there are several rounds.

#define THREADS 256
#include "linalg/gpu/number.wgsl"
#include "linalg/gpu/matrix.wgsl" NAME="w", WRITTEN=1
#if has_v
  #include "linalg/gpu/matrix.wgsl" NAME="v", WRITTEN=1
#end
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="vec4f", COMBINE="a + b"

// Relative sizes of an off-diagonal entry. Rounding alone can leave one between the two.
const worth_turning = 6e-8;
const worth_another_sweep = 5e-7;

// Row i's terms of the pair's two diagonal entries, and of the parts of the one between them.
fn terms(matrix: u32, i: u32, pair: vec2u) -> vec4f {
  let x = w_get(matrix, i, pair.x);
  let y = w_get(matrix, i, pair.y);
#if HERMITIAN
  let vx = v_get(matrix, i, pair.x);
  let vy = v_get(matrix, i, pair.y);
  // Both mirror images count, since rounding makes them differ and a rotation cannot clear that.
  let between = 0.5 * (times(conjugate(vx), y) + times(conjugate(x), vy));
  return vec4(dot(parts(vx), parts(x)), dot(parts(vy), parts(y)), parts(between));
#else
  return vec4(squared(x), squared(y), parts(times(conjugate(x), y)));
#end
}

// What an off-diagonal entry is measured against. The largest entry of a is near 1.
fn yardstick(diagonal: vec2f) -> f32 {
#if HERMITIAN
  return max(max(abs(diagonal.x), abs(diagonal.y)), 0.015625);
#else
  return select(sqrt(diagonal.x) * sqrt(diagonal.y), 1e30, min(diagonal.x, diagonal.y) < 1e-20);
#end
}

// The cosine is held as its distance from 1, or small angles would lengthen the columns.
struct Rotation {
  sine: Number,
  versine: f32,
}

fn rotation_for(entries: vec4f, size: f32) -> Rotation {
  let gap = entries.y - entries.x;
  let tangent = 2.0 * size / (abs(gap) + length_of(vec2(gap, 2.0 * size)));
  let half_tangent = tangent / (1.0 + sqrt(1.0 + tangent * tangent));
  let sine = quotient(from_real(2.0 * half_tangent), fma(half_tangent, half_tangent, 1.0));
  let phase = quotient(from_parts(entries.zw), size);
  return Rotation(times(sine, select(phase, -phase, gap < 0.0)), parts(sine).x * half_tangent);
}

#for which in 0..1 + has_v
  #define NAME which == 0 ? "w" : "v"
fn turn_${NAME}(matrix: u32, i: u32, pair: vec2u, rotation: Rotation) {
  let x = ${NAME}_get(matrix, i, pair.x);
  let y = ${NAME}_get(matrix, i, pair.y);
  ${NAME}_set(matrix, i, pair.x, x - (times(conjugate(rotation.sine), y) + rotation.versine * x));
  ${NAME}_set(matrix, i, pair.y, y + (times(rotation.sine, x) - rotation.versine * y));
}
#end

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = group_index(id) * ${THREADS / LANES}u + thread / LANES;
  let lane = thread % LANES;
  let matrix = min(team / p.slots, p.batch - 1u);
  let slot = team % p.slots;
  let ring = (p.size - 1u) | 1u;  // the columns that rotate around one fixed, and perhaps absent
  let present = team / p.slots < p.batch && 2u * slot < p.size && busy_load(busy_at(matrix)) != 0;

  for (var turn = p.first; turn < p.first + p.rounds; turn++) {
    let pair = vec2((turn + slot) % ring, select((turn + ring - slot) % ring, ring, slot == 0u));
    let rows = select(0u, p.size, present && pair.y < p.size);
    var sums = vec4f();
    for (var i = lane; i < rows; i += LANES) { sums += terms(matrix, i, pair); }
    let entries = team_sum(sums, thread);
    let size = length_of(entries.zw);
    let measure = yardstick(entries.xy);
    if size > worth_turning * measure {
      let rotation = rotation_for(entries, size);
      for (var i = lane; i < rows; i += LANES) {
        turn_w(matrix, i, pair, rotation);
#if has_v
        turn_v(matrix, i, pair, rotation);
#end
      }
      // Teams may all write this at once, but they write the same value.
      if lane == 0u && size > worth_another_sweep * measure { moved_store(moved_at(matrix), 1); }
    }
    storageBarrier();
  }
}
