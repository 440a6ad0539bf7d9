// out = FORMULA(a, b, c) over views of one shape. An operand is a tensor or else a number.
// A thread takes four neighbours on the last axis.

#include "include/math.wgsl"
#include "include/formula.wgsl" NAME="formula", EXPRESSION=FORMULA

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
  let result = formula(a, b, c);
#if out_dtype == "bool"
  out_store4(out_at(INDEX), count, vec4u(!(result == vec4<T>())));
#elif T == "f32" && (out_dtype == "u8" || out_dtype == "u16")
  out_store4(out_at(INDEX), count, bitcast<vec4u>(vec4i(result)));
#elif T == "f32" && (out_dtype == "i32" || out_dtype == "u32")
  // WGSL stops at the last float below the integer's limit.
  #define LIMIT 1 << (out_dtype == "i32" ? 31 : 32)
  let saturated = select(vec4<out_scalar>(result), vec4<out_scalar>(${LIMIT - 1}), result >= vec4(${LIMIT}.0));
  out_store4(out_at(INDEX), count, saturated);
#else
  out_store4(out_at(INDEX), count, vec4<out_scalar>(result));
#end
}
