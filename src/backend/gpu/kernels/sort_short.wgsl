// Sorts rows of x (rows, n) in workgroup memory, with a bitonic network. A workgroup holds 1,024
// entries: whole rows, each padded to p.width, a power of two. Indices break ties.

#include "include/sort_key.wgsl"

var<workgroup> entries: array<vec2u, 1024>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let row_shift = countTrailingZeros(p.width);
  let first_row = group * (1024u >> row_shift);

#for k in 0..4
  let slot${k} = thread + ${256 * k}u;
  let row${k} = first_row + (slot${k} >> row_shift);
  let i${k} = slot${k} & (p.width - 1u);
  let real${k} = row${k} < p.rows && i${k} < p.n;
  let bits${k} = x_load(select(p.x_offset, x_at(row${k}, i${k}), real${k}));
  entries[slot${k}] = vec2(select(0xFFFFFFFFu, key_of(bits${k}), real${k}), i${k});
#end

  for (var run = 2u; run <= p.width; run *= 2u) {
    for (var gap = run / 2u; gap > 0u; gap /= 2u) {
      workgroupBarrier();
#for k in 0..2
      {
        let low = 2u * slot${k} - (slot${k} & (gap - 1u));
        // A merge's first step mirrors its second half, so that every run ascends.
        let high = low ^ select(gap, run - 1u, 2u * gap == run);
        let a = entries[low];
        let b = entries[high];
        if a.x > b.x || (a.x == b.x && a.y > b.y) {
          entries[low] = b;
          entries[high] = a;
        }
      }
#end
    }
  }
  workgroupBarrier();

#for k in 0..4
  if real${k} {
    let source = entries[slot${k}].y;
  #if has_values
    values_store(values_at(row${k}, i${k}), x_load(x_at(row${k}, source)));
  #end
  #if has_indices
    indices_store(indices_at(row${k}, i${k}), i32(source));
  #end
  }
#end
}
