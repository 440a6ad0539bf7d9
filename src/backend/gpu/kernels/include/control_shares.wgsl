// An output's gradient as shares: x of its bias, y of its dot product, z of the norm's factor.
fn shares_of(row: u32, output: u32) -> vec4f {
  return d_out_load(d_out_at(row, output)) * slopes_load4(slopes_at(row, output, 0u), 4);
}
