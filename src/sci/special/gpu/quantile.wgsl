// NAME_quantile: the x up to the float with bits LIMIT at which NAME_tails reach `wanted`. It
// bisects the floats' bits, which cannot fail to converge.

fn ${NAME}_quantile(a: f32, b: f32, wanted: vec2f) -> f32 {
  if size_bits(wanted.x) == 0u { return 0.0; }
  if size_bits(wanted.y) == 0u { return float_from_bits(LIMIT); }
  var low = 0x7FFFFFu;
  var high = u32(LIMIT);
  while high - low > 1u {
    let middle = low + (high - low) / 2u;
    let tails = ${NAME}_tails(a, ${NAME == "beta" ? "b, " : ""}bitcast<f32>(middle));
    if select((tails.y > wanted.y), (tails.x < wanted.x), wanted.x <= 0.5) { low = middle; } else { high = middle; }
  }
  return select(bitcast<f32>(high), 0.0, high == 0x800000u);
}
