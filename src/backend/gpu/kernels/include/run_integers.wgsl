// How matvec_blocks.wgsl holds and multiplies a run of a, as 16-bit multiples of a unit. Each is two
// signed bytes, so that one instruction multiplies four low or four high bytes by their codes.

#include "include/team_reduce.wgsl" NAME="largest_of_swappers", TYPE="u32", COMBINE="max(a, b)", LANES=SWAPPERS

// The low bytes of four values, and their high bytes.
alias HeldQuad = vec2u;

// The same for threads that swap quads. Comparing bits lets a NaN win.
fn unit_of(quads: array<vec4f, 8>, thread: u32) -> f32 {
  var largest = vec4(bitcast<u32>(1e-30f));
#for i in 0..8
  largest = max(largest, bitcast<vec4u>(quads[${i}]) & vec4(0x7FFFFFFFu));
#end
  let own = max(max(largest.x, largest.y), max(largest.z, largest.w));
  return bitcast<f32>(largest_of_swappers(own, thread)) / ${127 * 256 + 127}.0;
}

fn hold(quad: vec4f, unit: f32) -> HeldQuad {
  // Adding 1.5 × 2²³ leaves the nearest integer in the low bits. With 128 more, the high byte makes up
  // for a low byte that is negative.
  let bits = bitcast<vec4u>(fma(quad, vec4(1.0 / unit), vec4(12582912.0 + 128.0)));
  let pairs = (bits.xy & vec2(0xFFFFu)) | (bits.zw << vec2(16u));
  let even = vec2(pairs.x, pairs.x >> 8u) & vec2(0x00FF00FFu);
  let odd = vec2(pairs.y << 8u, pairs.y) & vec2(0xFF00FF00u);
  return (even | odd) ^ vec2(0x80808080u, 0u);
}

// Of each half, or of the whole and of nothing if b scales both alike.
fn dots_of(codes: array<u32, 8>, x: array<HeldQuad, 8>) -> vec2f {
  var low = vec2i();
  var high = vec2i();
#for i in 0..8
  const half${i} = ${i / 4} * b_has_halves;
  low[half${i}] += dot4I8Packed(codes[${i}], x[${i}].x);
  high[half${i}] += dot4I8Packed(codes[${i}], x[${i}].y);
#end
  return vec2f(low + 256 * high);
}

fn totals_of(x: array<HeldQuad, 8>) -> vec2f {
  const ones = 0x01010101u;
  return dots_of(array(ones, ones, ones, ones, ones, ones, ones, ones), x);
}

fn dot_run(run: b_Run, scaling: vec4f, x: array<HeldQuad, 8>, totals: vec2f) -> f32 {
  let codes = array(
#for quad in 0..8
    b_signed_codes(run, ${quad}u),
#end
  );
  let dots = dots_of(codes, x)${b_shifted ? "" : " - b_signed_zero * totals"};
  let terms = scaling.xz * dots${b_shifted ? " + scaling.yw * totals" : ""};
  return select(terms.x, terms.x + terms.y, b_has_halves == 1);
}
