// An f32 by its bits: compilers assume that no NaN exists, and GPUs flush subnormal numbers.

// Hides a value from the compiler, which may otherwise regroup sums and products. It cannot know
// that no launch has 2³¹ workgroups.
fn opaque(x: f32) -> f32 {
  return bitcast<f32>(bitcast<u32>(x) | (p.groups >> 31u));
}

fn size_bits(x: f32) -> u32 {
  return bitcast<u32>(x) & 0x7FFFFFFFu;
}

fn is_nan(x: f32) -> bool {
  return size_bits(x) > 0x7F800000u;
}

fn is_infinite(x: f32) -> bool {
  return size_bits(x) == 0x7F800000u;
}

fn is_finite(x: f32) -> bool {
  return size_bits(x) < 0x7F800000u;
}

fn has_sign_bit(x: f32) -> bool {
  return bitcast<i32>(x) < 0;
}

fn with_sign_of(size: f32, signed: f32) -> f32 {
  return bitcast<f32>(size_bits(size) | (bitcast<u32>(signed) & 0x80000000u));
}

fn nan_if(condition: bool, otherwise: f32) -> f32 {
  return bitcast<f32>(select(bitcast<u32>(otherwise), 0x7FC00000u, condition));
}

// The bits of |x| if the exponent's field could go below 1. Not for zero.
fn unbounded_bits(x: f32) -> i32 {
  let bits = size_bits(x);
  return select(i32(bits), bitcast<i32>(f32(bits)) - (149 << 23u), bits < 0x800000u);
}

// The first 12 bits. A product of two such numbers is exact, whether or not fma is fused.
fn leading_bits(x: f32) -> f32 {
  return bitcast<f32>(bitcast<u32>(x) & 0xFFFFF000u);
}
