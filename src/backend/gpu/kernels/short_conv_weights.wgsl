// The gradient of short_conv.wgsl's weights, summed over runs of p.part_rows tokens, as partials
// (parts, out × in × TAPS, n). A workgroup has one pair of an output and an input channel.

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  let column_groups = ceil_div(p.columns, 256u);
  let column = (group % column_groups * 64u + thread) * 4u;
  let pair = group / column_groups % p.pairs;
  let part = group / column_groups / p.pairs;
  if group >= p.groups || column >= p.columns { return; }
  let count = left(p.columns, column);

#for lag in 0..TAPS
  var sum${lag} = vec4f();
#end
  let end = min(p.rows, (part + 1u) * p.part_rows);
  for (var first = part * p.part_rows; first < end; first += 4u) {
#for i in 0..4
    {
      let sequence = (first + ${i}u) / p.tokens;
      let token = (first + ${i}u) % p.tokens;
      let wanted = select(0, count, first + ${i}u < end);
      let d = d_out_load4(d_out_at(sequence, token, pair / p.inputs, column), wanted);
  #for lag in 0..TAPS
      sum${lag} += d * x_load4(x_at(sequence, token - ${lag}u, pair % p.inputs, column), select(0, wanted, token >= ${lag}u));
  #end
    }
#end
  }
#for lag in 0..TAPS
  partials_store4(partials_at(part, pair * TAPS + ${TAPS - 1 - lag}u, column), count, sum${lag});
#end
}
