// A few dot products with each row of x, normalised or not, through a sigmoid. As a matrix product
// they would fill a sixteenth of a tile.

#include "include/held_row.wgsl"
#include "include/control_heads.wgsl"
#include "include/math.wgsl" T="f32"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  var squares = 0.0;
#for q in 0..QUADS
  let x${q} = x_load4(x_at(team.row, column_of(team, ${q}u)), count_of(team, ${q}u));
  squares += dot(x${q}, x${q});
#end
  let norm_factor = inverseSqrt(team_sum(vec2(squares, 0.0), thread).x / f32(p.columns) + p.epsilon);

#for head in 0..2
  #if has_weight${head}
  for (var row = 0u; row < p.outputs${head}; row++) {
    var product = 0.0;
    #for q in 0..QUADS
    product += dot(x${q}, folded${head}(row, column_of(team, ${q}u), count_of(team, ${q}u)));
    #end
    product = team_sum(vec2(product, 0.0), thread).x;
    #if NORMALISED${head}
    product *= norm_factor;
    let factors = vec4(1.0, norm_factor, norm_factor * norm_factor * product / f32(p.columns), 0.0);
    #else
    let factors = vec4(1.0, 1.0, 0.0, 0.0);
    #end
    var y = product;
    #if has_bias${head}
    y += bias${head}_load(bias${head}_at(row));
    #end
    var slope = 1.0;
    if p.range${head} != 0.0 {
      slope = p.range${head} * logistic(y) * logistic(-y);
      y = p.range${head} * logistic(y);
    }
    if leads(team) {
      out_store(out_at(team.row, first_output${head}() + row), y);
    #if has_slopes
      slopes_store4(slopes_at(team.row, first_output${head}() + row, 0u), 4, slope * factors);
    #end
    }
  }
  #end
#end
}
