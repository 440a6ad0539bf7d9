// What every kernel starts with.

#if HAS_F16
enable f16;
#end
#if STANDARD && SHUFFLE_WIDTH > 1
enable subgroups;
// Whole teams of threads take the same branches, which the compiler cannot see.
diagnostic(off, subgroup_uniformity);
#end
#if FRAGMENT
enable wgpu_cooperative_matrix;
#end

// The neutral value of a maximum. Arithmetic on infinities is not portable.
const lowest = -3.4028234e38;
const log2_e = 1.4426950408889634;

// A launch of more than 65,535 workgroups comes in rows of 4,096. A divisible one may come as
// several dispatches.
fn group_index(id: vec3u) -> u32 {
#if DIVISIBLE
  return p.first_group + id.y * 4096u + id.x;
#else
  return id.y * 4096u + id.x;
#end
}

// WGSL refuses a constant infinity or NaN.
fn float_from_bits(bits: u32) -> f32 {
  var hidden = bits;
  return bitcast<f32>(hidden);
}

fn minus_infinity() -> f32 {
  return float_from_bits(0xFF800000u);
}

fn ceil_div(a: u32, b: u32) -> u32 {
  return (a + b - 1u) / b;
}

// How many elements of an axis are left from an index on: the `count` of load4 and its kin.
fn left(size: u32, index: u32) -> i32 {
  return i32(size) - i32(index);
}

fn first_lanes(count: i32) -> vec4<bool> {
  return vec4(0, 1, 2, 3) < vec4(count);
}

// The bits of the first `count` of eight 16-bit lanes.
fn leading_halves(count: i32) -> vec4u {
  let low = select(vec4(0u), vec4(0xFFFFu), vec4(0, 2, 4, 6) < vec4(count));
  return select(low, vec4(0xFFFFFFFFu), vec4(1, 3, 5, 7) < vec4(count));
}

fn sum_of(v: vec4f) -> f32 {
  return (v.x + v.y) + (v.z + v.w);
}

fn max_of(v: vec4f) -> f32 {
  return max(max(v.x, v.y), max(v.z, v.w));
}

// Not a bitcast from vec4h, which NVIDIA's compiler makes far slower.
fn pack_halves(v: vec4f) -> vec2u {
  return vec2(pack2x16float(v.xy), pack2x16float(v.zw));
}

fn pack_octet(v: mat2x4f) -> vec4u {
  return vec4(pack_halves(v[0]), pack_halves(v[1]));
}

fn unpack_halves(words: vec2u) -> vec4f {
  return vec4(unpack2x16float(words.x), unpack2x16float(words.y));
}
