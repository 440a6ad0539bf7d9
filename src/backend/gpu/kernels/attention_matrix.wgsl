// Flash attention on matrix units.
//
// Scaling a fragment's rows means a trip through workgroup memory. So each row keeps its softmax
// relative to a reference that may lag behind its maximum, and the sums are rescaled only when a
// score passes the reference by so much that f16 weights could overflow.

#include "include/attention_fragments.wgsl"
#include "include/half_tile.wgsl" NAME="k_tile", LOAD="k_row_octet", ROWS=BLOCK, COLUMNS=D, INTO="k_tile"
#include "include/half_tile.wgsl" NAME="v_tile", LOAD="v_row_octet", ROWS=BLOCK, COLUMNS=D, INTO="v_tile"
#include "include/team_reduce.wgsl" NAME="team_max", TYPE="f32", COMBINE="max(a, b)", LANES=SHARERS
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="f32", COMBINE="a + b", LANES=SHARERS
#if has_cached_keys
  #include "include/fill_cache.wgsl"
#end

var<workgroup> k_tile: array<vec4f, TILE_OCTETS>;
var<workgroup> v_tile: array<vec4f, TILE_OCTETS>;

const headroom = 10.0;  // in units of log 2, as scores are here

// The first key of the block in which some row last asked for a rescale.
var<workgroup> rescale_block: u32;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32,
        @builtin(subgroup_id) subgroup: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let work = choose_work(group${has_cached_keys ? " % attending_groups()" : ""});
#if has_cached_keys
  if group >= attending_groups() {
    fill_cache(work.first_row, thread);
    return;
  }
#end
  let warp = subgroup % WARPS;
  let query = work.first_row + thread / SHARERS;
  if thread == 0u { rescale_block = 1u; }
  fetch_k_tile(thread, 0u, 0u);
  stage_k_tile(thread, 0u);
#include "include/load_fragments.wgsl" X="q"
#for d in 0..OWN_DEPTH
  var mixed${d} = Sums();
#end

  var reference = f32(lowest);
  var total = 0.0;
  for (var block = 0u; block < key_end(work.first_row + ROWS, work.keys); block += BLOCK) {
    fetch_v_tile(thread, block, 0u);
    fetch_k_tile(thread, block + BLOCK, 0u);
#include "include/fragment_scores.wgsl" KEPT="q", STREAMED="k", INTO="scores"
    workgroupBarrier();

    var largest = f32(lowest);
#for o in 0..OCTETS
    let key${o} = block + own_column(thread, ${o}u);
    let raw${o} = own_scores(thread, ${o}u) * (p.scale * log2_e);
    let seen${o} = mat2x4f(if_visible(raw${o}[0], query, key${o}, lowest),
                           if_visible(raw${o}[1], query, key${o} + 4u, lowest));
    largest = max(largest, max8(seen${o}));
#end
    largest = team_max(largest, thread);
    let raised_reference = select(reference, largest, largest > reference + headroom);
    let must_rescale = raised_reference > reference && reference > lowest;
    let shrink = exp2(reference - raised_reference);
    reference = raised_reference;
    total *= shrink;
    // While a row has seen no key, its hidden scores must not come out as exp(0).
    let shift = select(reference, 0.0, reference == lowest);
#for o in 0..OCTETS
    {
      let raised = mat2x4f(exp2(seen${o}[0] - shift), exp2(seen${o}[1] - shift));
      total += sum8(raised);
      set_own_weights(thread, ${o}u, pack_octet(times8(raised, kept8(query, key${o}))));
    }
#end
    stage_v_tile(thread, 0u);
    stage_k_tile(thread, 0u);

    if must_rescale { rescale_block = block; }
    if workgroupUniformLoad(&rescale_block) == block {
#include "include/scale_fragments.wgsl" SUMS="mixed", FACTOR="shrink", OUT=""
    }
#include "include/fragment_sums.wgsl" SUMS="mixed", STREAMED="v", FROM="weights"
  }

  total = team_sum(total, thread);
  let share = select(1.0 / total, 0.0, total == 0.0);
#include "include/scale_fragments.wgsl" SUMS="mixed", FACTOR="share", OUT="out", HEAD="head", COUNT="p.queries"
#if has_log_sum_exp
  if thread % SHARERS == 0u && query < p.queries {
    log_sum_exp_store(log_sum_exp_at(sequence, head, query),
                      select((reference + log2(total)) / log2_e, 0.0, total == 0.0));
  }
#end
}
