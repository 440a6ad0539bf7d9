// Radix select over the sampler's tokens, a byte of (key, id) a pass. Weights are summed as
// integers, so the order of the atomic additions does not matter.

const by_count = 0u;
const by_rank = 1u;
const by_typicality = 2u;

var<workgroup> bin_masses: array<atomic<u32>, 256>;
var<workgroup> bin_counts: array<atomic<u32>, 256>;
var<workgroup> sixteen_bins: array<u32, 16>;
// The bin that holds the cut, the mass still needed from it, and how many tokens it has.
var<workgroup> chosen: vec3u;

fn add_to_bin(run: vec3u) {
  if run.z == 0u { return; }
  atomicAdd(&bin_masses[run.x], run.y);
  atomicAdd(&bin_counts[run.x], run.z);
}

// Counts the tokens that begin with `prefix`, by their next byte.
fn fill_bins(order: u32, total: f32, prefix: vec2u, known: vec2u, in_id: bool, shift: u32, thread: u32) {
  // A thread's tokens mostly share a bin at first, and adding each alone would queue on it.
  var run = vec3(0u);
  FOR_QUADS {
    let quad = load_quad(first);
    let keys = select(bitcast<vec4u>(quad.gap), typicality_keys(quad.gap), order == by_typicality);
    let masses = select(vec4u(quad.weight * (2147483648.0 / total) + 0.5), vec4(1u), order == by_count);
#for i in 0..4
    if quad.kept[${i}] && all((vec2(keys[${i}], first + ${i}u) & known) == prefix) {
      let bin = (select(keys[${i}], first + ${i}u, in_id) >> shift) & 255u;
      if bin != run.x {
        add_to_bin(run);
        run = vec3(bin, 0u, 0u);
      }
      run += vec3(0u, masses[${i}], 1u);
    }
#end
  }
  add_to_bin(run);
}

fn mass_of_bins(first: u32, end: u32) -> u32 {
  var mass = 0u;
  for (var bin = first; bin < end; bin++) { mass += atomicLoad(&bin_masses[bin]); }
  return mass;
}

// The shortest prefix of the kept tokens that holds `amount`: a count, or a share of their `total`.
fn select_cut(order: u32, amount: f32, total: f32, thread: u32) -> vec2u {
  var prefix = vec2(0u);
  var known = vec2(0u);
  var needed = 0u;
  for (var digit = 0u; digit < 8u; digit++) {
    let in_id = digit >= 4u;
    let shift = 24u - 8u * (digit % 4u);
    if thread < 256u {
      atomicStore(&bin_masses[thread], 0u);
      atomicStore(&bin_counts[thread], 0u);
    }
    if thread == 0u { chosen = vec3(255u, 0u, 0u); }
    workgroupBarrier();
    fill_bins(order, total, prefix, known, in_id, shift, thread);
    workgroupBarrier();
    if thread < 16u { sixteen_bins[thread] = mass_of_bins(16u * thread, 16u * thread + 16u); }
    workgroupBarrier();

    if thread < 256u {
      var whole = 0u;
      var before = mass_of_bins(thread / 16u * 16u, thread);
#for i in 0..16
      whole += sixteen_bins[${i}];
      before += select(0u, sixteen_bins[${i}], ${i}u < thread / 16u);
#end
      if digit == 0u {
        needed = clamp(u32(ceil(amount * select(f32(whole), 1.0, order == by_count))), 1u, max(whole, 1u));
      }
      if before < needed && needed <= before + atomicLoad(&bin_masses[thread]) {
        chosen = vec3(thread, needed - before, atomicLoad(&bin_counts[thread]));
      }
    }
    let choice = workgroupUniformLoad(&chosen);
    prefix |= select(vec2(choice.x << shift, 0u), vec2(0u, choice.x << shift), in_id);
    known |= select(vec2(255u << shift, 0u), vec2(0u, 255u << shift), in_id);
    needed = choice.y;
    if choice.z <= 1u { break; }
  }
  return prefix | ~known;
}
