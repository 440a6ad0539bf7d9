// The conversions of an operand of 8-bit floats: the GPU's copy of cpu/float8.h.

#define E4M3 DTYPE == "f8_e4m3"
#define PLACES E4M3 ? 3 : 2
#define BIAS E4M3 ? 7 : 15
#define LEAST_NORMAL 1 << PLACES
#define SUBNORMAL_STEPS 1 << (BIAS - 1 + PLACES)
#define REBIAS (127 - BIAS) << PLACES

// From the top byte of each lane.
fn ${NAME}_widen(top: vec4u) -> vec4f {
  let code = (top >> vec4(24u)) & vec4(0x7Fu);
  let subnormal = bitcast<vec4u>(vec4f(code) * (1.0 / ${SUBNORMAL_STEPS}.0));
  var bits = select((code + REBIAS) << vec4(${23 - PLACES}u), subnormal, code < vec4(${LEAST_NORMAL}u));
#if E4M3
  bits = select(bits, vec4(0x7FC00000u), code == vec4(0x7Fu));
#else
  bits = select(bits, bits | vec4(0x7F800000u), code >= vec4(0x7Cu));
#end
  return bitcast<vec4f>(bits | (top & vec4(0x80000000u)));
}

fn ${NAME}_narrow(v: vec4f) -> vec4u {
  let size = bitcast<vec4u>(v) & vec4(0x7FFFFFFFu);
  let odd = (size >> vec4(${23 - PLACES}u)) & vec4(1u);
  let normal = ((size + odd + ${(1 << (22 - PLACES)) - 1}u) >> vec4(${23 - PLACES}u)) - REBIAS;
  let subnormal = vec4u(round(abs(v) * ${SUBNORMAL_STEPS}.0));
  let rounded = select(normal, subnormal, size < vec4(${(128 - BIAS) << 23}u));
  let code = select(min(rounded, vec4(${E4M3 ? "0x7Eu" : "0x7Cu"})), vec4(0x7Fu), size > vec4(0x7F800000u));
  return code | ((bitcast<vec4u>(v) >> vec4(24u)) & vec4(0x80u));
}
