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
  // Several reads at a time, so that their latencies overlap.
  #define ROUNDS min((COUNT * QUADS + THREADS - 1) / THREADS, UNROLL ? 8 : 1)
  for (var start = 0u; start < ${COUNT * QUADS}u; start += ${ROUNDS * THREADS}u) {
  #for n in 0..ROUNDS
    let item${n} = (start + thread + ${n * THREADS}u) % ${COUNT * QUADS}u;
    let quad${n} = ${X}_row_quad(first + item${n} / QUADS, item${n} % QUADS * 4u);
  #end
  #for n in 0..ROUNDS
    let row${n} = item${n} / QUADS;
    ${X}_tile[(row${n} % 4u * ${COUNT / 4}u + row${n} / 4u) * PITCH + item${n} % QUADS] = quad${n};
  #end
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
