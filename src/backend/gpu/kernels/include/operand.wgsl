// The binding and accessors of one tensor argument, say x:
//
//   x_at(i, j, …)                 the position of an element
//   x_load(at), x_store(at, v)    one element, widened to f32, i32 or u32 (x_scalar)
//   x_load4(at, count), x_store4  four along the vector axis, from an index that 4 divides
//   x_load8(at, count), x_store8  eight floats, from an index that 8 divides
//   x_halves(at, count)           the same as packed f16
//
// `count` is how many elements are left on that axis, and may be negative. Lanes past it read as
// zero and are not written. A store must be at least as wide as the launch's vector width.

#define FLOAT8 DTYPE == "f8_e4m3" || DTYPE == "f8_e5m2"
#define FLOAT DTYPE == "f32" || DTYPE == "f16" || DTYPE == "bf16" || FLOAT8
#define SIGNED DTYPE == "i32" || DTYPE == "i16" || DTYPE == "i8"
#define SCALAR FLOAT ? "f32" : SIGNED ? "i32" : "u32"
#define NATIVE WIDTH == 1 && (BITS == 32 || DTYPE == "f16" && HAS_F16)
// Threads that write parts of one word must not undo each other.
#define ATOMIC WIDTH == 1 && !NATIVE && WRITABLE
#define DATA "binding${BINDING}"
#define STEP WIDTH == 1 ? "p.${NAME}_stride${AXIS}" : "1u"
#define QUAD BITS == 32 ? "vec4<${SCALAR}>" : BITS == 16 ? "vec2u" : "u32"
#define ELEMENT NATIVE ? DTYPE : ATOMIC ? "atomic<u32>" : WIDTH == 1 ? "u32" : WIDTH == 4 ? QUAD : "vec4u"

#if FLOAT8
  #include "include/float8.wgsl" NAME=NAME
#end

alias ${NAME}_scalar = SCALAR;
#if DECLARES
@group(0) @binding(BINDING) var<storage, ${WRITABLE ? "read_write" : "read"}> DATA: array<ELEMENT>;
#end

fn ${NAME}_at(
#for axis in 0..RANK
  i${axis}: u32,
#end
) -> u32 {
  return p.${NAME}_offset
#for axis in 0..RANK
  #if axis == AXIS && WIDTH > 1
    + i${axis}
  #else
    + i${axis} * p.${NAME}_stride${axis}
  #end
#end
  ;
}

fn ${NAME}_decode(raw: QUAD) -> vec4<SCALAR> {
#if BITS == 32
  return raw;
#elif DTYPE == "f16"
  return unpack_halves(raw);
#else
  // Each lane, moved to the top of a word.
  #if BITS == 16
  let top = (raw.xxyy << vec4(16u, 0u, 16u, 0u)) & vec4(0xFFFF0000u);
  #else
  let top = (vec4(raw) << vec4(24u, 16u, 8u, 0u)) & vec4(0xFF000000u);
  #end
  #if FLOAT8
  return ${NAME}_widen(top);
  #elif FLOAT
  return bitcast<vec4f>(top);
  #else
  return bitcast<vec4<SCALAR>>(top) >> vec4(${32 - BITS}u);
  #end
#end
}

fn ${NAME}_load(at: u32) -> SCALAR {
#if NATIVE
  return SCALAR(DATA[at]);
#elif WIDTH == 1
  #define WORD "${DATA}[at / ${32 / BITS}u]"
  let word = ${ATOMIC ? "atomicLoad(&" : "("}WORD);
  return ${NAME}_decode(QUAD(word >> (at % ${32 / BITS}u * ${BITS}u))).x;
#else
  return ${NAME}_quad(at)[at % 4u];
#end
}

#if WIDTH > 1
fn ${NAME}_quad(at: u32) -> vec4<SCALAR> {
  let raw = DATA[at / ${WIDTH}u];
  return ${NAME}_decode(${WIDTH == 4 ? "raw" : "select(raw.xy, raw.zw, (at & 4u) != 0u)"});
}
#end

#if RANK > 0
// Without branches, so that the loads of an unrolled loop are all in flight together.
fn ${NAME}_load4(at: u32, count: i32) -> vec4<SCALAR> {
  #if WIDTH == 1
  let spots = select(vec4(0u), at + vec4(0u, 1u, 2u, 3u) * STEP, first_lanes(count));
  let v = vec4(${NAME}_load(spots.x), ${NAME}_load(spots.y), ${NAME}_load(spots.z), ${NAME}_load(spots.w));
  #else
  let v = ${NAME}_quad(select(0u, at, count > 0));
  #end
  return select(vec4<SCALAR>(), v, ${WIDTH == 1 || RAGGED ? "first_lanes(count)" : "count > 0"});
}

  #if FLOAT && WIDTH == 8
fn ${NAME}_words(at: u32, count: i32) -> vec4u {
  let raw = DATA[select(0u, at / 8u, count > 0)];
    #if RAGGED
  return raw & leading_halves(count);
    #else
  return select(vec4(0u), raw, count > 0);
    #end
}
  #end

  #if FLOAT
fn ${NAME}_load8(at: u32, count: i32) -> mat2x4f {
    #if WIDTH == 8
  let words = ${NAME}_words(at, count);
  return mat2x4f(${NAME}_decode(words.xy), ${NAME}_decode(words.zw));
    #else
  return mat2x4f(${NAME}_load4(at, count), ${NAME}_load4(at + 4u * STEP, count - 4));
    #end
}

fn ${NAME}_halves(at: u32, count: i32) -> vec4u {
    #if WIDTH == 8 && DTYPE == "f16"
  return ${NAME}_words(at, count);
    #else
  return pack_octet(${NAME}_load8(at, count));
    #end
}
  #end
#end

#if WRITABLE
  #include "include/operand_store.wgsl" NAME=NAME
#end
