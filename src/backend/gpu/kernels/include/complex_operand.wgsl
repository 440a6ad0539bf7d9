// As operand.wgsl, for a c64 tensor: x_at, and x_load and x_store of one element as a vec2f.

#if DECLARES
@group(0) @binding(BINDING) var<storage, ${WRITABLE ? "read_write" : "read"}> binding${BINDING}: array<vec2f>;
#end

fn ${NAME}_at(
#for axis in 0..RANK
  i${axis}: u32,
#end
) -> u32 {
  return p.${NAME}_offset
#for axis in 0..RANK
    + i${axis} * p.${NAME}_stride${axis}
#end
  ;
}

fn ${NAME}_load(at: u32) -> vec2f {
  return binding${BINDING}[at];
}

#if WRITABLE
fn ${NAME}_store(at: u32, v: vec2f) {
  binding${BINDING}[at] = v;
}
#end
