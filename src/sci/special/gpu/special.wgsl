// out = FUNCTION(a, b, c) over views of one shape. A thread takes four neighbours on the last axis.
// The functions may assume that no argument is NaN.

#include "include/math/exponential.wgsl"
#include "include/math/trigonometric.wgsl"
#include "special/gpu/fits.wgsl"

const pi = 3.141592653589793;

fn infinity() -> f32 {
  return float_from_bits(0x7F800000u);
}

fn not_a_number() -> f32 {
  return float_from_bits(0x7FC00000u);
}

#include "special/gpu/${FILE}.wgsl"

#define INDEX "index0"
#for axis in 1..RANK
  #define INDEX "${INDEX}, index${axis}"
#end

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  var rest = group_index(id) * 256u + thread;
  if rest >= p.items { return; }
#for inward in 0..RANK
  #define AXIS RANK - 1 - inward
  #define STEP inward == 0 ? 4 : 1
  let index${AXIS} = rest % ceil_div(p.size${AXIS}, STEP) * STEP;
  rest /= ceil_div(p.size${AXIS}, STEP);
#end
  let count = left(p.size${RANK - 1}, index${RANK - 1});

#for n in 0..ARITY
  var values${n} = x${n}_load4(x${n}_at(INDEX), count);
#end
  // Lanes rotate through x: indexing by a variable would put the vectors in memory.
  var results = vec4f();
  for (var lane = 0; lane < 4; lane++) {
    var has_nan = false;
#for n in 0..ARITY
    let argument${n} = values${n}.x;
    values${n} = values${n}.yzwx;
    has_nan = has_nan || is_nan(argument${n});
#end
    let result = FUNCTION(argument0${ARITY > 1 ? ", argument1" : ""}${ARITY > 2 ? ", argument2" : ""});
    results = vec4(results.yzw, nan_if(has_nan, result));
  }
  out_store4(out_at(INDEX), count, results);
}
