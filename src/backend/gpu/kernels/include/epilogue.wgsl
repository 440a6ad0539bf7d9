// What a matrix product does with four neighbouring results: bias, ACTIVATION and residual.
// Under GATED they are two gates and the two values that those multiply.

#include "include/math.wgsl" T="f32"
#include "include/formula.wgsl" NAME="activation", EXPRESSION=ACTIVATION, T="f32"

// The row of b (batch, N, K) behind a column of sums. Past the edge, any row will do.
fn b_row(column: u32) -> u32 {
#if PAIRED
  return min(column / 4u * 2u + column % 2u + column / 2u % 2u * (p.n / 2u), p.n - 1u);
#else
  return min(column, p.n - 1u);
#end
}

struct Addends {
  bias: vec4f,
  residual: vec4f,
}

// Separate from finish(), so that a kernel can start these loads early.
fn load_addends(batch: u32, row: u32, column: u32, count: i32) -> Addends {
  var addends: Addends;
#if has_bias
  addends.bias = bias_load4(bias_at(column), count);
#end
#if has_residual
  addends.residual = residual_load4(residual_at(batch, row, column), count);
#end
  return addends;
}

fn finish(batch: u32, row: u32, column: u32, count: i32, sums: vec4f, addends: Addends) {
  let z = sums${has_bias ? " + addends.bias" : ""};
#if has_pre_activation
  pre_activation_store4(pre_activation_at(batch, row, column), count, z);
#end
  let result = activation(z, z, z)${has_residual ? " + addends.residual" : ""};
#if GATED
  out_store4(out_at(batch, row, column / 2u), min(count, 2), result * z.zwzw);
#else
  out_store4(out_at(batch, row, column), count, result);
#end
}

// The `count` for results that may lie outside the p.m by p.n product.
fn count_inside(row: u32, column: u32) -> i32 {
  return select(0, left(p.n, column), row < p.m);
}
