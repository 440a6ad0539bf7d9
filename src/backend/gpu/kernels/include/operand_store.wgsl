// The writing half of operand.wgsl.

fn ${NAME}_encode(v: vec4<SCALAR>) -> QUAD {
#if BITS == 32
  return v;
#elif DTYPE == "f16"
  return pack_halves(v);
#else
  #if DTYPE == "bf16"
  let bits = bitcast<vec4u>(v);
  let nearest_even = bits + 0x7FFFu + ((bits >> vec4(16u)) & vec4(1u));
  let is_nan = (bits & vec4(0x7FFFFFFFu)) > vec4(0x7F800000u);
  let lanes = select(nearest_even, bits | vec4(0x400000u), is_nan) >> vec4(16u);
  #elif FLOAT8
  let lanes = ${NAME}_narrow(v);
  #else
  let lanes = bitcast<vec4u>(v) & vec4(${(1 << BITS) - 1}u);
  #end
  #if BITS == 16
  return lanes.xz | (lanes.yw << vec2(16u));
  #else
  return lanes.x | (lanes.y << 8u) | (lanes.z << 16u) | (lanes.w << 24u);
  #end
#end
}

#if WIDTH == 1
fn ${NAME}_store(at: u32, v: SCALAR) {
  #if NATIVE
  DATA[at] = DTYPE(v);
  #else
  let shift = at % ${32 / BITS}u * ${BITS}u;
  let mask = ${(1 << BITS) - 1}u << shift;
  atomicAnd(&DATA[at / ${32 / BITS}u], ~mask);
  atomicOr(&DATA[at / ${32 / BITS}u], ${NAME}_encode(vec4(v))${BITS == 16 ? ".x" : ""} & mask);
  #end
}
#end

#if RANK > 0 && WIDTH < 8
fn ${NAME}_store4(at: u32, count: i32, v: vec4<SCALAR>) {
  #if WIDTH == 1
    #for lane in 0..4
  if count > ${lane} { ${NAME}_store(at + ${lane}u * STEP, v[${lane}]); }
    #end
  #else
  if count <= 0 { return; }
  var raw = ${NAME}_encode(v);
    #if RAGGED
  if count < 4 {
    // No other thread writes this vector, so its tail can be put back as it was.
    let old = DATA[at / 4u];
      #if BITS == 32
    raw = select(old, raw, first_lanes(count));
      #else
        #if BITS == 16
    let fresh = leading_halves(count).xy;
        #else
    let fresh = (1u << u32(8 * count)) - 1u;
        #end
    raw = (raw & fresh) | (old & ~fresh);
      #end
  }
    #end
  DATA[at / 4u] = raw;
  #end
}
#end

#if RANK > 0 && FLOAT
fn ${NAME}_store8(at: u32, count: i32, v: mat2x4f) {
  #if WIDTH == 8
  if count <= 0 { return; }
  var raw = vec4(${NAME}_encode(v[0]), ${NAME}_encode(v[1]));
    #if RAGGED
  if count < 8 { raw = (raw & leading_halves(count)) | (DATA[at / 8u] & ~leading_halves(count)); }
    #end
  DATA[at / 8u] = raw;
  #else
  ${NAME}_store4(at, count, v[0]);
  ${NAME}_store4(at + 4u * STEP, count - 4, v[1]);
  #end
}
#end
