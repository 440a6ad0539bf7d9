// The gradients of delta_controls.wgsl's weights, biases and gain, summed over runs of PART_ROWS
// rows, as partials (parts, M + 1, n + 4).

#include "include/control_heads.wgsl"
#include "include/control_shares.wgsl"

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  let column_groups = ceil_div(p.columns, 256u);
  let part = group / column_groups;
  let column = (group % column_groups * 64u + thread) * 4u;
  if group >= p.groups || column >= p.columns { return; }
  let count = left(p.columns, column);
  let first = part * PART_ROWS;
#for i in 0..PART_ROWS
  let x${i} = x_load4(x_at(min(first + ${i}u, p.rows - 1u), column), count);
#end

  var d_gain = vec4f();
#for head in 0..2
  #if has_weight${head}
  for (var row = 0u; row < p.outputs${head}; row++) {
    let output = first_output${head}() + row;
    var sum = vec4f();
    var d_bias = 0.0;
    #for i in 0..PART_ROWS
    {
      let shares = select(vec4f(), shares_of(min(first + ${i}u, p.rows - 1u), output), first + ${i}u < p.rows);
      sum += shares.y * x${i};
      d_bias += shares.x;
    }
    #end
    #if NORMALISED${head}
    d_gain += sum * weight${head}_load4(weight${head}_at(row, column), count);
    #end
    partials_store4(partials_at(part, output, column), count, times_gain${head}(sum, column, count));
    if column == 0u { partials_store4(partials_at(part, output, p.columns), 4, vec4(d_bias, 0.0, 0.0, 0.0)); }
  }
  #end
#end
  let last = p.outputs0 + p.outputs1;
  partials_store4(partials_at(part, last, column), count, d_gain);
  if column == 0u { partials_store4(partials_at(part, last, p.columns), 4, vec4f()); }
}
