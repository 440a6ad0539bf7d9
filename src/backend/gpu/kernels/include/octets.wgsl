// Arithmetic on eight floats, which WGSL can hold only as a matrix.

fn splat8(x: f32) -> mat2x4f {
  return mat2x4f(vec4(x), vec4(x));
}

fn times8(a: mat2x4f, b: mat2x4f) -> mat2x4f {
  return mat2x4f(a[0] * b[0], a[1] * b[1]);
}

fn exp8(x: mat2x4f) -> mat2x4f {
  return mat2x4f(exp(x[0]), exp(x[1]));
}

fn sum8(x: mat2x4f) -> f32 {
  return sum_of(x[0] + x[1]);
}

fn max8(x: mat2x4f) -> f32 {
  return max_of(max(x[0], x[1]));
}

fn dot8(a: mat2x4f, b: mat2x4f) -> f32 {
  return sum_of(fma(a[0], b[0], a[1] * b[1]));
}

// x, with `filler` in the lanes from `count` on.
fn keep8(x: mat2x4f, count: i32, filler: f32) -> mat2x4f {
  return mat2x4f(select(vec4(filler), x[0], first_lanes(count)),
                 select(vec4(filler), x[1], first_lanes(count - 4)));
}
