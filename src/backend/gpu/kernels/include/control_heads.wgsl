// The weights of the gate's head, 0, and the value's, 1. Either may be absent.

#for head in 0..2
  #if has_weight${head}
// The head's place among the outputs.
fn first_output${head}() -> u32 {
  return ${head == 0 ? "0u" : "p.outputs0"};
}

fn times_gain${head}(v: vec4f, column: u32, count: i32) -> vec4f {
    #if has_gain && NORMALISED${head}
  return v * gain_load4(gain_at(column), count);
    #else
  return v;
    #end
}

// With the norm's gain folded in.
fn folded${head}(row: u32, column: u32, count: i32) -> vec4f {
  return times_gain${head}(weight${head}_load4(weight${head}_at(row, column), count), column, count);
}
  #end
#end
