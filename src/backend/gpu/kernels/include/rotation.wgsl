// The cosine and sine of a rotary angle, times p.rotation_scale. The phase wraps exactly, so the
// built-ins see only angles from -π to π, where they are accurate.
fn rotor(position: u32, turns: u32) -> vec2f {
  let angle = f32(bitcast<i32>(position * turns)) * 1.4629180792671596e-9;
  return vec2(cos(angle), sin(angle)) * p.rotation_scale;
}
