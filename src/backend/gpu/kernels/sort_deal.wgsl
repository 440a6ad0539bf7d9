// One pass of a stable radix sort: moves each part of a row of x, and its indices, to the places of
// their digits. `ends` (rows, 256 · parts) holds the running totals of sort_count's counts. Places
// outside the window from p.first_place are left to another launch.
//
// A tile is first sorted in workgroup memory, so that neighbouring threads write neighbours.

#include "include/sort_key.wgsl"
#include "include/team_scan.wgsl" NAME="digit_scan", TYPE="u32", LANES=THREADS, COMBINE="a + b", NEUTRAL="0u"

#define TEAMS THREADS / 16
#define TILE THREADS * ITEMS
#define DIGITS 256 / THREADS
#define EACH_ITEM "for (var k = 0u; k < ${ITEMS}u; k++)"

// First a word for each team of 16 threads and each digit: how often the team has met the digit, above
// a bit for each lane that holds it now. Then the tile itself.
var<workgroup> table: array<atomic<u32>, ${max(TEAMS * 256, TILE)}>;
// From a place in the sorted tile to the place in the row, by digit.
var<workgroup> shifts: array<u32, 256>;

fn digit_of(bits: u32) -> u32 {
  return (key_of(bits) >> p.shift) & 255u;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let row = group / p.parts;
  let part = group % p.parts;
  let team_table = thread / 16u * 256u;
  let lane_bit = 1u << (thread % 16u);

  // This thread keeps the books of DIGITS neighbouring digits.
#for d in 0..DIGITS
  let digit${d} = thread * DIGITS + ${d}u;
  let counter${d} = digit${d} * p.all_parts + p.first_part + part;
  var next_place${d} = 0u;
  if counter${d} > 0u { next_place${d} = ends_load(ends_at(row, counter${d} - 1u)); }
#end

  let end = min(p.n, (part + 1u) * p.part_size);
  for (var start = part * p.part_size; start < end; start += TILE) {
    let first = start + thread / 16u * ${16 * ITEMS}u + thread % 16u;
    var bits: array<u32, ITEMS>;
    var sources: array<u32, ITEMS>;
    var places: array<u32, ITEMS>;
    EACH_ITEM {
      let i = min(first + 16u * k, end - 1u);
      bits[k] = x_load(x_at(row, i));
#if has_x_indices
      sources[k] = u32(x_indices_load(x_indices_at(row, i)));
#else
      sources[k] = p.first_index + i;
#end
    }
    workgroupBarrier();
    for (var i = 0u; i < 16u; i++) { atomicStore(&table[i * THREADS + thread], 0u); }

    // An entry's rank among its team's entries with the same digit. Padding comes last.
    EACH_ITEM {
      let slot = team_table + select(255u, digit_of(bits[k]), first + 16u * k < end);
      workgroupBarrier();
      if k > 0u { atomicSub(&table[places[k - 1u] >> 16u], lane_bit); }
      atomicAdd(&table[slot], 0x10000u | lane_bit);
      workgroupBarrier();
      let word = atomicLoad(&table[slot]);
      places[k] = (slot << 16u) | ((word >> 16u) - countOneBits(word & (0x10000u - lane_bit)));
    }
    workgroupBarrier();

    var own_count = 0u;
#for d in 0..DIGITS
    var counts${d}: array<u32, TEAMS>;
    for (var team = 0u; team < TEAMS; team++) {
      counts${d}[team] = atomicLoad(&table[team * 256u + digit${d}]) >> 16u;
      own_count += counts${d}[team];
    }
#end
    var place = digit_scan(own_count, thread).before;
#for d in 0..DIGITS
    let shift${d} = next_place${d} - place;
    shifts[digit${d}] = shift${d} - p.first_place;
    for (var team = 0u; team < TEAMS; team++) {
      atomicStore(&table[team * 256u + digit${d}], place);
      place += counts${d}[team];
    }
    next_place${d} = shift${d} + place;
#end
    workgroupBarrier();
    EACH_ITEM { places[k] = atomicLoad(&table[places[k] >> 16u]) + (places[k] & 0xFFFFu); }

    workgroupBarrier();
    EACH_ITEM { atomicStore(&table[places[k]], bits[k]); }
    workgroupBarrier();
    var targets: array<u32, ITEMS>;
    EACH_ITEM {
      let i = k * THREADS + thread;
      let sorted = atomicLoad(&table[i]);
      targets[k] = select(0xFFFFFFFFu, shifts[digit_of(sorted)] + i, start + i < end);
#if has_values
      if targets[k] < p.places { values_store(values_at(row, targets[k]), sorted); }
#end
    }
#if has_indices
    workgroupBarrier();
    EACH_ITEM { atomicStore(&table[places[k]], sources[k]); }
    workgroupBarrier();
    EACH_ITEM {
      let source = atomicLoad(&table[k * THREADS + thread]);
      if targets[k] < p.places { indices_store(indices_at(row, targets[k]), i32(source)); }
    }
#end
  }
}
