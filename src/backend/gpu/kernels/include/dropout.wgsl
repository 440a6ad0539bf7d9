// Needs the input dropout_key, KEY_HAS_START, and the parameters drop_below and keep_scale.

#if has_dropout_key
  #include "include/philox.wgsl"

fn kept_lanes(words: vec2u) -> vec4f {
  let lanes = (words.xxyy >> vec4(0u, 16u, 0u, 16u)) & vec4(0xFFFFu);
  return select(vec4(0.0), vec4(p.keep_scale), lanes >= vec4(p.drop_below));
}
#end

// The factors on elements 8 * block to 8 * block + 7 of a row.
fn dropout_factors(block: u32, row: u32) -> mat2x4f {
#if has_dropout_key
  var counter = vec2u(block, row);
  #if KEY_HAS_START
  counter += vec2u(dropout_key_load(dropout_key_at(4u)), dropout_key_load(dropout_key_at(5u)));
  #end
  let words = philox(counter.x, counter.y, dropout_key_load4(dropout_key_at(0u), 4));
  return mat2x4f(kept_lanes(words.xy), kept_lanes(words.zw));
#else
  return mat2x4f(vec4(1.0), vec4(1.0));
#end
}
