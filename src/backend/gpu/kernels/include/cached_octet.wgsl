// Eight columns of the cache X, for attention_decode.wgsl. If PACKED, they stay f16 until they are used.

fn read_${X}(key_head: u32, slot: u32, column: u32) -> ${PACKED ? "vec4u" : "mat2x4f"} {
  let count = ${D == 8 * LANES ? "8" : "left(D, column)"};
  return ${X}_${PACKED ? "halves" : "load8"}(${X}_at(key_head, slot, column), count);
}

fn widen_${X}(octet: ${PACKED ? "vec4u" : "mat2x4f"}) -> mat2x4f {
  return ${PACKED ? "mat2x4f(unpack_halves(octet.xy), unpack_halves(octet.zw))" : "octet"};
}
