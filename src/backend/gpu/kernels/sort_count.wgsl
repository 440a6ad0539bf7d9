// counts (rows, 256, parts): how many keys in each part of a row of x have each digit.

#include "include/sort_key.wgsl"

// Skewed keys would queue for one counter, so each digit has COPIES, in different banks.
#define COPIES 8
var<workgroup> tallies: array<atomic<u32>, ${256 * COPIES}>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let row = group / p.parts;
  let part = group % p.parts;
#for copy in 0..COPIES
  atomicStore(&tallies[thread + ${256 * copy}u], 0u);
#end
  workgroupBarrier();

  let end = min(p.n, (part + 1u) * p.part_size);
  for (var first = part * p.part_size + 4u * thread; first < end; first += 4096u) {
#for k in 0..4
    let count${k} = left(end, first + ${1024 * k}u);
    let bits${k} = x_load4(x_at(row, first + ${1024 * k}u), count${k});
#end
#for k in 0..4
    for (var lane = 0; lane < 4; lane++) {
      let digit = (key_of(bits${k}[lane]) >> p.shift) & 255u;
      atomicAdd(&tallies[digit * COPIES + thread % COPIES], u32(lane < count${k}));
    }
#end
  }
  workgroupBarrier();

  var total = 0u;
#for copy in 0..COPIES
  total += atomicLoad(&tallies[thread * COPIES + ${copy}u]);
#end
  counts_store(counts_at(row, thread, p.first_part + part), total);
}
