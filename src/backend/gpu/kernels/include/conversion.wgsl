// NAME(values) converts four lanes of type T to what an accessor of DTYPE stores, and NAME_held
// gives what it would then load.

#define FLOAT DTYPE == "f32" || DTYPE == "f16" || DTYPE == "bf16" || DTYPE == "f8_e4m3" || DTYPE == "f8_e5m2"
#define SCALAR FLOAT ? "f32" : DTYPE == "i32" || DTYPE == "i16" || DTYPE == "i8" ? "i32" : "u32"

fn NAME(values: vec4<T>) -> vec4<SCALAR> {
#if DTYPE == "bool"
  return vec4u(!(values == vec4<T>()));
#elif T == "f32" && (DTYPE == "u8" || DTYPE == "u16")
  return bitcast<vec4u>(vec4i(values));
#elif T == "f32" && (DTYPE == "i32" || DTYPE == "u32")
  // WGSL stops at the last float below the integer's limit.
  #define LIMIT 1 << (DTYPE == "i32" ? 31 : 32)
  return select(vec4<SCALAR>(values), vec4<SCALAR>(${LIMIT - 1}), values >= vec4(${LIMIT}.0));
#else
  return vec4<SCALAR>(values);
#end
}

// Not for fp8.
fn ${NAME}_held(values: vec4<T>) -> vec4<SCALAR> {
  let wide = NAME(values);
#if DTYPE == "f16"
  // The compiler cannot tell that p.groups is not 0, and so cannot skip the rounding.
  return unpack_halves(pack_halves(wide) | vec2(u32(p.groups == 0u)));
#elif DTYPE == "bf16"
  let bits = bitcast<vec4u>(wide);
  let nearest_even = bits + 0x7FFFu + ((bits >> vec4(16u)) & vec4(1u));
  let is_number = (bits & vec4(0x7FFFFFFFu)) <= vec4(0x7F800000u);
  return bitcast<vec4f>(select(bits | vec4(0x400000u), nearest_even, is_number) & vec4(0xFFFF0000u));
#elif DTYPE == "i8" || DTYPE == "u8"
  return (wide << vec4(24u)) >> vec4(24u);
#elif DTYPE == "i16" || DTYPE == "u16"
  return (wide << vec4(16u)) >> vec4(16u);
#else
  return wide;
#end
}
