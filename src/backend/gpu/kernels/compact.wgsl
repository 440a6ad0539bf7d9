// A workgroup takes a tile of the mask. One launch writes each tile's count of true elements. The
// next reads the running totals of those, `ends`, and writes the elements' coordinates. The mask
// may be a run of tiles from p.first_tile, and `out` a run of one axis's list from p.first_place.

#include "include/team_scan.wgsl" NAME="tile_scan", TYPE="u32", NEUTRAL="0u", COMBINE="a + b", LANES=256, THREADS=256

#if has_out
var<workgroup> found: array<u32, TILE>;
#end

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let tile = group_index(id);
  if tile >= p.groups { return; }
  let start = tile * TILE + thread * ${TILE / 256}u;
  var bits = 0u;
#for quad in 0..TILE / 1024
  {
    let i = start + ${4 * quad}u;
    let flags = min(mask_load4(mask_at(i), left(p.size, i)), vec4(1u));
    bits |= dot(flags, vec4(1u, 2u, 4u, 8u)) << ${4 * quad}u;
  }
#end
  let totals = tile_scan(countOneBits(bits), thread);

#if has_out
  // Through workgroup memory, so that neighbouring threads write neighbouring places.
  for (var slot = totals.before; bits != 0u; bits &= bits - 1u) {
    found[slot] = p.first_tile * TILE + start + firstTrailingBit(bits);
    slot++;
  }
  workgroupBarrier();
  let first = ends_load(ends_at(tile)) - totals.all - p.first_place;
  for (var slot = thread; slot < totals.all; slot += 256u) {
    if first + slot < p.places {
      out_store(out_at(first + slot), i32(found[slot] / p.axis_stride % p.axis_size));
    }
  }
#else
  if thread == 0u { counts_store(counts_at(tile), totals.all); }
#end
}
