// Complex arithmetic and roots of unity.

const half_pi = 1.5707963267948966;

fn times(a: vec2f, b: vec2f) -> vec2f {
  return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn times_i(a: vec2f) -> vec2f {
  return vec2(-a.y, a.x);
}

fn conjugate(a: vec2f) -> vec2f {
  return vec2(a.x, -a.y);
}

// exp(-2πi k / parts), where `angle` is half_pi / parts. The built-in sine is far too coarse, and
// scattered reads of a table cost more than this. Quarter turns come off exactly, as integers, and
// leave at most π / 4 for Taylor's series.
fn root(k: u32, parts: u32, angle: f32) -> vec2f {
  let quarters = u32(f32(k) * (angle * (4.0 / half_pi)) + 0.5);
  let x = f32(bitcast<i32>(quarters * parts - 4u * k)) * angle;
  let s = x * x;
  let sine = x + x * s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s * (1.0 / 362880.0))));
  let cosine = 1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s * (1.0 / 40320.0 - s * (1.0 / 3628800.0)))));
  let turned = select(vec2(cosine, sine), vec2(sine, -cosine), (quarters & 1u) != 0u);
  return select(turned, -turned, (quarters & 2u) != 0u);
}

// Term k of one of Form::twisted's two spectra, from terms k and half - k of the other.
fn twist(term: vec2f, mirror: vec2f, turn: vec2f) -> vec2f {
  return term + conjugate(mirror) - times_i(times(term - conjugate(mirror), turn));
}
