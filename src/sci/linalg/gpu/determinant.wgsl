// A thread multiplies one matrix's pivots, with the exponent kept apart.

#include "linalg/gpu/number.wgsl"
#include "linalg/gpu/matrix.wgsl" NAME="diagonal", WRITTEN=0
#include "linalg/gpu/matrix.wgsl" NAME="det", WRITTEN=1
#include "linalg/gpu/matrix.wgsl" NAME="phase", WRITTEN=1

// For x from 1/2 to 2. The built-in logarithm's error is absolute, and so too large near 1.
fn log_near_one(x: f32) -> f32 {
  let z = (x - 1.0) / (x + 1.0);
  var series = 0.0;
  for (var k = 15.0; k > 0.0; k -= 2.0) { series = series * z * z + 1.0 / k; }
  return 2.0 * z * series;
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let matrix = group_index(id) * 64u + thread;
  if matrix >= p.batch { return; }
  var product = from_real(1.0);
  var exponent = 0;
  for (var k = 0u; k < p.count; k++) {
    let pivot = diagonal_get(matrix, k, 0u);
    let own = unit_exponent(larger_bits(pivot));
    let swapped = pivots_load(pivots_at(matrix, k)) != i32(k);
    product = times(product, select(pivot, -pivot, swapped) * power_of_two(own));
    // From 3/4 to 3/2, so that a determinant near 1 has no exponent to cancel in its logarithm.
    let drift = min(unit_exponent(larger_bits(product * 1.3333334)), 125) + 1;
    product *= power_of_two(drift);
    exponent -= own + drift;
  }

  var value = Number();
  var direction = Number();
  var logarithm = minus_infinity();
  if larger_bits(product) >= infinity_bits {
    value = product;
    direction = select(sign(product), product, larger_bits(product) > infinity_bits);
    logarithm = bitcast<f32>(larger_bits(product));
  } else if larger_bits(product) != 0u {
    let size = length_of(parts(product));
    let first = clamp(exponent, -126, 126);
    value = ldexp(product * power_of_two(first), ${COMPLEX ? "vec2i" : "i32"}(clamp(exponent - first, -126, 126)));
    direction = quotient(product, size);
    logarithm = log_near_one(size) + f32(exponent) * 0.6931471805599453;
  }
  det_set(matrix, 0u, 0u, value);
  phase_set(matrix, 0u, 0u, direction);
  logs_store(logs_at(matrix), logarithm);
}
