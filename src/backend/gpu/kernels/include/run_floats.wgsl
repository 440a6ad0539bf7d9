// How matvec_blocks.wgsl holds and multiplies a run of a, as floats.

alias HeldQuad = vec4f;

fn unit_of(quads: array<vec4f, 8>, thread: u32) -> f32 {
  return 1.0;
}

fn hold(quad: vec4f, unit: f32) -> HeldQuad {
  return quad;
}

// Of each half.
fn totals_of(x: array<HeldQuad, 8>) -> vec2f {
  return vec2(sum_of(x[0] + x[1] + x[2] + x[3]), sum_of(x[4] + x[5] + x[6] + x[7]));
}

fn dot_run(run: b_Run, scaling: vec4f, x: array<HeldQuad, 8>, totals: vec2f) -> f32 {
#for half in 0..2
  var lanes${half} = vec2f();
  #for quad in 4 * half..4 * half + 4
  let codes${quad} = b_quad_codes(run, ${quad}u);
  lanes${half} = fma(codes${quad}.xy, x[${quad}].xy, fma(codes${quad}.zw, x[${quad}].zw, lanes${half}));
  #end
#end
  let sum = dot(scaling.xz, vec2(lanes0.x + lanes0.y, lanes1.x + lanes1.y));
  return sum${b_shifted ? " + dot(scaling.yw, totals)" : ""};
}
