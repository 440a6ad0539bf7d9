// COUNT rows of the tensor X for attention_registers.wgsl. If they are not STAGED in workgroup
// memory, they are read where they are.

#if STAGED
// Row 4g + i is in slot i * COUNT / 4 + g, so that neighbouring threads use neighbouring slots.
var<workgroup> ${X}_tile: array<vec4f, ${COUNT * PITCH}>;
#else
var<private> ${X}_first: u32;
#end

fn stage_${X}(first: u32, thread: u32) {
#if STAGED
  for (var item = thread; item < ${COUNT * QUADS}u; item += THREADS) {
    let row = item / QUADS;
    let slot = row % 4u * ${COUNT / 4}u + row / 4u;
    ${X}_tile[slot * PITCH + item % QUADS] = ${X}_row_quad(first + row, item % QUADS * 4u);
  }
#else
  ${X}_first = first;
#end
}

// One quad of each of the rows 4 * group to 4 * group + 3.
fn ${X}_block(group: u32, quad: u32) -> mat4x4f {
  return mat4x4f(
#for i in 0..4
  #if STAGED
    ${X}_tile[(${i * COUNT / 4}u + group) * PITCH + quad],
  #else
    ${X}_row_quad(${X}_first + 4u * group + ${i}u, 4u * quad),
  #end
#end
  );
}
