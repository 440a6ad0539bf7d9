// out = FORMULA(a, b, c), a row of core/complex_formulas.h. A thread takes two neighbours on the
// last axis. The form of each operand is one of:
//   "number", "real"
//   "dense"    complex, as f32 with a last axis of twice the length
//   "spaced"   complex, as f32 with one more axis, of the two parts

#include "include/math/arithmetic.wgsl"
#include "include/math/hyperbolic.wgsl"
#include "include/math/power.wgsl"
#include "include/math/trigonometric.wgsl"
#include "complex_formulas.wgsl"

alias C = vec2f;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
#include "include/element_index.wgsl"
#define OUTER ""
#for axis in 0..RANK - 1
  #define OUTER "${OUTER}i${axis}, "
#end
  let first = i${RANK - 1};
  let second = first + u32(count > 1);

#for n in 0..OPERANDS
  #define X n == 0 ? "a" : n == 1 ? "b" : "c"
  #if ${X}_form == "number"
  let X = C(p.${X}_real, p.${X}_imaginary).xyxy;
  #elif ${X}_form == "real"
  let X = vec4(f32(${X}_load(${X}_at(OUTER first))), 0.0, f32(${X}_load(${X}_at(OUTER second))), 0.0);
  #elif ${X}_form == "dense"
  let X = ${X}_load4(${X}_at(OUTER 2u * first), 2 * min(count, 2));
  #else
  let X = vec4(${X}_load(${X}_at(OUTER first, 0u)), ${X}_load(${X}_at(OUTER first, 1u)),
               ${X}_load(${X}_at(OUTER second, 0u)), ${X}_load(${X}_at(OUTER second, 1u)));
  #end
#end
  let result = vec4(FORMULA(a.xy${OPERANDS > 1 ? ", b.xy" : ""}${OPERANDS > 2 ? ", c.xy" : ""}),
                    FORMULA(a.zw${OPERANDS > 1 ? ", b.zw" : ""}${OPERANDS > 2 ? ", c.zw" : ""}));

#if out_form == "dense"
  out_store4(out_at(OUTER 2u * first), 2 * min(count, 2), result);
#else
  for (var n = 0u; n <= second - first; n++) {
    let z = select(result.xy, result.zw, n == 1u);
  #if out_form == "spaced"
    out_store(out_at(OUTER first + n, 0u), z.x);
    out_store(out_at(OUTER first + n, 1u), z.y);
  #elif out_dtype == "bool"
    out_store(out_at(OUTER first + n), u32(any((bitcast<vec2u>(z) << vec2(1u)) != vec2(0u))));
  #else
    out_store(out_at(OUTER first + n), out_scalar(z.x));
  #end
  }
#end
}
