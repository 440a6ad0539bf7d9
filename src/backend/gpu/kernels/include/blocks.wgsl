// The accessors of a quantized tensor, say x, in the layout of runtime/block_planes.h:
//
//   x_at(…, row, column)     the position of a value
//   x_fetch(at)              the run of 32 values there, still packed
//   x_scaling(run, at)       a value is code * scale + shift: (scale, shift) for each half of the run
//   x_quad_codes(run, quad)  four of its codes, as floats
//   x_signed_codes(run, quad)    the same plus x_signed_zero, as signed bytes
//   x_decode(run, scaling, quad), x_load4(at, count)    four values

#define IS_K DTYPE == "q2_k" || DTYPE == "q3_k" || DTYPE == "q4_k" || DTYPE == "q5_k" || DTYPE == "q6_k" || DTYPE == "q8_k"
#define CODE_BITS DTYPE == "q8_0" || DTYPE == "q8_k" ? 8 : DTYPE == "q2_k" || DTYPE == "q3_k" ? 2 : 4
#define HIGH_BITS DTYPE == "q6_k" ? 2 : has_${NAME}_high_bits
// The code that stands for zero, in the types that have no shift.
#define ZERO CODE_BITS == 8 || DTYPE == "iq4_nl" ? 128 : SHIFTED ? 0 : 1 << (CODE_BITS + HIGH_BITS - 1)

const ${NAME}_signed_zero = ${ZERO % 128}.0;
// 1 if the halves of a run differ in their scaling.
const ${NAME}_has_halves = ${DTYPE == "q2_k" || DTYPE == "q3_k" || DTYPE == "q6_k"};

struct ${NAME}_Run {
  codes: array<u32, CODE_BITS>,
  high_bits: vec2u,
  scales: vec4u,
}

fn ${NAME}_at(${RANK == 3 ? "batch: u32, " : ""}row: u32, column: u32) -> u32 {
  return row * p.${NAME}_columns + column;
}

fn ${NAME}_scale_word(index: u32) -> u32 {
  return ${NAME}_scales_load(p.${NAME}_scales_offset + index);
}

fn ${NAME}_fetch(at: u32) -> ${NAME}_Run {
  let index = at / 32u;
  var run: ${NAME}_Run;
#if DTYPE == "q6_k"
  // Its second and third runs of every four come in each other's places.
  let first_word = p.${NAME}_codes_offset + 4u * ((index & ~3u) | ((index & 1u) << 1u) | ((index & 2u) >> 1u));
#else
  let first_word = p.${NAME}_codes_offset + CODE_BITS * index;
#end
#if CODE_BITS == 2
  run.codes = array(${NAME}_codes_load(first_word), ${NAME}_codes_load(first_word + 1u));
#else
  #for part in 0..CODE_BITS / 4
  let words${part} = ${NAME}_codes_quad(first_word + ${4 * part}u);
    #for i in 0..4
  run.codes[${4 * part + i}] = words${part}[${i}];
    #end
  #end
#end
#for i in 0..HIGH_BITS
  run.high_bits[${i}] = ${NAME}_high_bits_load(p.${NAME}_high_bits_offset + HIGH_BITS * index + ${i}u);
#end

  let block = index / ${IS_K ? 8 : 1}u;
  let within = index % 8u;
#if DTYPE == "q4_k" || DTYPE == "q5_k"
  run.scales = ${NAME}_scales_quad(p.${NAME}_scales_offset + 4u * block);
#elif DTYPE == "q2_k"
  run.scales.x = ${NAME}_scale_word(5u * block + 4u);
  run.scales.y = ${NAME}_scale_word(5u * block + within / 2u);
#elif DTYPE == "q3_k"
  run.scales.x = ${NAME}_scale_word(7u * block + 6u);
  run.scales.y = ${NAME}_scale_word(7u * block + within % 4u);
  run.scales.z = ${NAME}_scale_word(7u * block + 4u + within % 2u);
#elif DTYPE == "q6_k"
  run.scales.x = ${NAME}_scale_word(9u * block + 8u);
  run.scales.y = ${NAME}_scale_word(9u * block + within);
#else
  run.scales.x = ${NAME}_scale_word(${DTYPE == "q8_k" ? 9 : 1}u * block);
#end
  return run;
}

fn ${NAME}_scaling(run: ${NAME}_Run, at: u32) -> vec4f {
  let within = at / 32u % 8u;
  let factors = unpack2x16float(run.scales.x);
#if DTYPE == "q4_k" || DTYPE == "q5_k"
  // Six bits each: the first four in bytes of their own, the rest in nibbles and those bytes' tops.
  let bytes = run.scales.yzw >> vec3(within % 4u * 8u);
  let later = ((bytes.zz >> vec2(0u, 4u)) & vec2(15u)) | ((bytes.xy >> vec2(2u)) & vec2(48u));
  let steps = vec2f(select(later, bytes.xy & vec2(63u), within < 4u));
  return (vec2(factors.x, -factors.y) * steps).xyxy;
#elif DTYPE == "q2_k"
  let steps = (vec4(run.scales.y >> (within % 2u * 16u)) >> vec4(0u, 4u, 8u, 12u)) & vec4(15u);
  return vec2(factors.x, -factors.y).xyxy * vec4f(steps);
#elif DTYPE == "q3_k"
  let low = (vec2(run.scales.y >> (within / 4u * 4u)) >> vec2(0u, 8u)) & vec2(15u);
  let high = (vec2(run.scales.z >> (within / 2u * 2u)) >> vec2(0u, 8u)) & vec2(3u);
  let scales = factors.x * (vec2f(low | (high << vec2(4u))) - 32.0);
  return vec4(scales.x, 0.0, scales.y, 0.0);
#elif DTYPE == "q6_k"
  let scales = factors.x * vec2f(bitcast<vec2i>(vec2(run.scales.y) << vec2(24u, 16u)) >> vec2(24u));
  return vec4(scales.x, 0.0, scales.y, 0.0);
#elif DTYPE == "q8_k"
  return vec2(bitcast<f32>(run.scales.x), 0.0).xyxy;
#else
  return factors.xyxy;
#end
}

fn ${NAME}_quad_bytes(run: ${NAME}_Run, quad: u32) -> u32 {
#if CODE_BITS == 8
  var bytes = run.codes[quad] ^ 0x80808080u;
#else
  var bytes = (run.codes[quad % CODE_BITS] >> (quad / CODE_BITS * CODE_BITS)) & ${16843009 * ((1 << CODE_BITS) - 1)}u;
#end
#if HIGH_BITS && IS_K
  let high = run.high_bits[quad % HIGH_BITS] >> (quad / HIGH_BITS * HIGH_BITS);
  bytes |= (high & ${16843009 * ((1 << HIGH_BITS) - 1)}u) << CODE_BITS;
#elif HIGH_BITS
  // The product spreads four neighbouring bits over the bytes.
  bytes |= (((run.high_bits.x >> (4u * quad)) & 15u) * 0x02040810u) & 0x10101010u;
#end
  return bytes;
}

#if DTYPE == "iq4_nl"
fn ${NAME}_levels(bytes: u32) -> vec4u {
  // The sixteen levels, plus 128, as bytes.
  let code = vec4(bytes) >> vec4(0u, 8u, 16u, 24u);
  let odd = (code & vec4(4u)) != vec4(0u);
  let levels = select(select(vec4(0x3F2D1801u), vec4(0x766A5D4Fu), odd),
                      select(vec4(0xA6998D81u), vec4(0xF1D9C5B5u), odd), (code & vec4(8u)) != vec4(0u));
  return (levels >> ((code & vec4(3u)) * 8u)) & vec4(255u);
}
#end

fn ${NAME}_signed_codes(run: ${NAME}_Run, quad: u32) -> u32 {
  var bytes = ${NAME}_quad_bytes(run, quad);
#if DTYPE == "iq4_nl"
  bytes = dot(${NAME}_levels(bytes), vec4(1u, 0x100u, 0x10000u, 0x1000000u));
#end
  return bytes${ZERO == 128 ? " ^ 0x80808080u" : ""};
}

fn ${NAME}_quad_codes(run: ${NAME}_Run, quad: u32) -> vec4f {
  let bytes = ${NAME}_quad_bytes(run, quad);
#if DTYPE == "iq4_nl"
  return vec4f(${NAME}_levels(bytes)) - ZERO;
#else
  // A byte in the mantissa of 2²³ or 2¹⁵ adds itself to it, which is quicker than a conversion.
  // NVIDIA masks and merges in one instruction only if these bits are not a constant.
  let powers = vec2(0x4B000000u, 0x47000000u) | vec2(p.groups >> 31u);
  let lanes = vec2(bytes, bytes >> 16u).xxyy & vec2(0xFFu, 0xFF00u).xyxy;
  return bitcast<vec4f>(lanes | powers.xyxy) - (vec2(8388608.0, 32768.0).xyxy + ZERO);
#end
}

fn ${NAME}_decode(run: ${NAME}_Run, scaling: vec4f, quad: u32) -> vec4f {
  let own = select(scaling.xy, scaling.zw, quad >= 4u);
  return ${NAME}_quad_codes(run, quad) * own.x${SHIFTED ? " + own.y" : ""};
}

fn ${NAME}_load4(wanted: u32, count: i32) -> vec4f {
  let at = select(0u, wanted, count > 0);
  let run = ${NAME}_fetch(at);
  return select(vec4f(), ${NAME}_decode(run, ${NAME}_scaling(run, at), at / 4u % 8u), count > 0);
}
