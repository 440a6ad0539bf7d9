// out = FORMULA(a, b, c) over views of one shape. An operand is a tensor or else a number.
// A thread takes four neighbours on the last axis.

#include "include/math.wgsl"
#include "include/formula.wgsl" NAME="formula", EXPRESSION=FORMULA
#include "include/conversion.wgsl" NAME="result", DTYPE=out_dtype

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
#include "include/element_index.wgsl"

#for n in 0..3
  #define X n == 0 ? "a" : n == 1 ? "b" : "c"
  #if has_${X}
  let X = vec4<T>(${X}_load4(${X}_at(INDEX), count));
  #else
  let X = vec4(bitcast<T>(p.${X}_number));
  #end
#end
  out_store4(out_at(INDEX), count, result(formula(a, b, c)));
}
