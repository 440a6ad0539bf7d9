// NAME(a, b, c) on four lanes of type T, from an EXPRESSION of core/formulas.h.

#if T == "f32"
  #include "include/math/arithmetic.wgsl"
  #include "include/math/hyperbolic.wgsl"
  #include "include/math/power.wgsl"
  #include "include/math/trigonometric.wgsl"
#end

fn ${NAME}_lane(a: T, b: T, c: T) -> T {
  return ${EXPRESSION};
}

fn NAME(a: vec4<T>, b: vec4<T>, c: vec4<T>) -> vec4<T> {
  return vec4(${NAME}_lane(a.x, b.x, c.x), ${NAME}_lane(a.y, b.y, c.y),
              ${NAME}_lane(a.z, b.z, c.z), ${NAME}_lane(a.w, b.w, c.w));
}
