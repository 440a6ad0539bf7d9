// attention_backward.wgsl on matrix units.

#include "include/attention_fragments.wgsl"
#include "include/attention_gradient.wgsl"

#define KEPT_1 BY_KEYS ? "k" : "q"
#define KEPT_2 BY_KEYS ? "v" : "d_out"
#define STREAMED_1 BY_KEYS ? "q" : "k"
#define STREAMED_2 BY_KEYS ? "d_out" : "v"
#include "include/half_tile.wgsl" NAME="${STREAMED_1}_tile", LOAD="${STREAMED_1}_row_octet", ROWS=BLOCK, COLUMNS=D, INTO="${STREAMED_1}_tile"
#include "include/half_tile.wgsl" NAME="${STREAMED_2}_tile", LOAD="${STREAMED_2}_row_octet", ROWS=BLOCK, COLUMNS=D, INTO="${STREAMED_2}_tile"
var<workgroup> ${STREAMED_1}_tile: array<vec4f, TILE_OCTETS>;
var<workgroup> ${STREAMED_2}_tile: array<vec4f, TILE_OCTETS>;

// All four arrays are [query][key], with KEY_QUADS quads to a query, and padding.
#define KEY_QUADS (BY_KEYS ? ROWS : BLOCK) / 4
var<workgroup> d_weights: array<vec4f, SCORE_QUADS>;
#if BY_KEYS
var<workgroup> d_scores: array<vec4u, WEIGHT_OCTETS>;
#end
#define D_SCORES BY_KEYS ? "d_scores" : "weights"

// A thread's query and first key of eight, counted from the tile's corner.
fn own_pair(thread: u32, octet: u32) -> vec2u {
  let item = thread + octet * THREADS;
  return vec2(item / ${KEY_QUADS / 2}u, item % ${KEY_QUADS / 2}u * 8u);
}

fn differentiate(corner: vec2u, pair: vec2u, statistics: vec2f) {
  let query = corner.x + pair.x;
  let key = corner.y + pair.y;
  let kept = kept8(query, key);
  let source = pair.x * ${KEY_QUADS + 1}u + pair.y / 4u;
  let destination = pair.x * ${KEY_QUADS / 2 + 1}u + pair.y / 8u;
#for h in 0..2
  let g${h} = gradient(query, key + ${4 * h}u, statistics, scores[source + ${h}u], d_weights[source + ${h}u], kept[${h}]);
#end
  D_SCORES[destination] = pack_octet(mat2x4f(g0.d_scores, g1.d_scores));
#if BY_KEYS
  weights[destination] = pack_octet(mat2x4f(g0.weights, g1.weights));
#end
}

fn fetch(thread: u32, block: u32) {
  fetch_${STREAMED_1}_tile(thread, block, 0u);
  fetch_${STREAMED_2}_tile(thread, block, 0u);
}

fn stage(thread: u32) {
  stage_${STREAMED_1}_tile(thread, 0u);
  stage_${STREAMED_2}_tile(thread, 0u);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32,
        @builtin(subgroup_id) subgroup: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  let work = choose_work(group);
  let warp = subgroup % WARPS;
#include "include/load_fragments.wgsl" X=KEPT_1
#include "include/load_fragments.wgsl" X=KEPT_2
#for d in 0..OWN_DEPTH
  var from_scores${d} = Sums();
  #if BY_KEYS
  var from_weights${d} = Sums();
  #end
#end

  let start = ${BY_KEYS ? "first_query(work.first_row)" : "0u"};
  let end = ${BY_KEYS ? "p.queries" : "key_end(work.first_row + ROWS, work.keys)"};
  for (var shared_by = 0u; shared_by < ${BY_KEYS ? "p.group_size" : "1u"}; shared_by++) {
    head = work.head + shared_by;
    fetch(thread, start);
    stage(thread);
    for (var block = start; block < end; block += BLOCK) {
      let corner = ${BY_KEYS ? "vec2(block, work.first_row)" : "vec2(work.first_row, block)"};
#for o in 0..OCTETS
      let statistics${o} = query_statistics(corner.x + own_pair(thread, ${o}u).x);
#end
      fetch(thread, block + BLOCK);
      workgroupBarrier();
#include "include/fragment_scores.wgsl" KEPT=KEPT_1, STREAMED=STREAMED_1, INTO="scores"
#include "include/fragment_scores.wgsl" KEPT=KEPT_2, STREAMED=STREAMED_2, INTO="d_weights"
      workgroupBarrier();
#for o in 0..OCTETS
      differentiate(corner, own_pair(thread, ${o}u), statistics${o});
#end
      workgroupBarrier();
#include "include/fragment_sums.wgsl" SUMS="from_scores", STREAMED=STREAMED_1, FROM=D_SCORES
#if BY_KEYS
  #include "include/fragment_sums.wgsl" SUMS="from_weights", STREAMED="d_out", FROM="weights"
#end
      workgroupBarrier();
      stage(thread);
    }
  }

#if BY_KEYS
  #include "include/scale_fragments.wgsl" SUMS="from_scores", FACTOR="p.scale", OUT="d_k", HEAD="head / p.group_size", COUNT="p.keys"
  #include "include/scale_fragments.wgsl" SUMS="from_weights", FACTOR="1.0", OUT="d_v", HEAD="head / p.group_size", COUNT="p.keys"
#else
  #include "include/scale_fragments.wgsl" SUMS="from_scores", FACTOR="p.scale", OUT="d_q", HEAD="head", COUNT="p.queries"
#end
}
