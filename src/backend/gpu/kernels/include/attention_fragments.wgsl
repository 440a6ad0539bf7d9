// Attention on matrix units. Each subgroup keeps FRAGMENT of the workgroup's ROWS rows as fragments,
// and streams past them in blocks of BLOCK. Fragments are opaque, so scores pass through `scores`,
// and come back as f16 through `weights`. ABREAST subgroups may share the same rows, and then take
// turns at the fragments of the scores and of the sums.

#include "include/fragments.wgsl"
#include "include/attention_rules.wgsl"

#define DEPTH D / FRAGMENT
#define ACROSS BLOCK / FRAGMENT
#define ABREAST WARPS * FRAGMENT / ROWS
#define OWN_DEPTH DEPTH / ABREAST
#define OWN_ACROSS ACROSS / ABREAST
// Between fragments, SHARERS threads share each row, and each takes OCTETS groups of eight of it.
#define SHARERS THREADS / ROWS
#define OCTETS BLOCK / 8 / SHARERS
#define SCORE_PITCH BLOCK / 4 + 1
#define WEIGHT_PITCH BLOCK / 8 + 1
#define TILE_OCTETS BLOCK * (D / 8 + 1)
// Passes of BLOCK columns that cover a row of D.
#define PASSES (D + BLOCK - 1) / BLOCK

// Large enough for either way round: ROWS by BLOCK, or BLOCK by ROWS.
#define SCORE_QUADS ROWS * BLOCK / 4 + max(ROWS, BLOCK)
#define WEIGHT_OCTETS ROWS * BLOCK / 8 + max(ROWS, BLOCK)
var<workgroup> scores: array<vec4f, SCORE_QUADS>;
var<workgroup> weights: array<vec4u, WEIGHT_OCTETS>;

fn own_column(thread: u32, octet: u32) -> u32 {
  return 8u * (octet * SHARERS + thread % SHARERS);
}

fn own_scores_at(thread: u32, octet: u32) -> u32 {
  return thread / SHARERS * SCORE_PITCH + own_column(thread, octet) / 4u;
}

fn own_scores(thread: u32, octet: u32) -> mat2x4f {
  let at = own_scores_at(thread, octet);
  return mat2x4f(scores[at], scores[at + 1u]);
}

fn set_own_weights(thread: u32, octet: u32, halves: vec4u) {
  weights[thread / SHARERS * WEIGHT_PITCH + own_column(thread, octet) / 8u] = halves;
}

// The place across of a subgroup's nth fragment.
fn own_fragment(warp: u32, n: u32) -> u32 {
  return n * ABREAST + warp % ABREAST;
}

// Where a fragment of a subgroup's rows starts.
fn scores_at(warp: u32, across: u32) -> u32 {
  return warp / ABREAST * FRAGMENT * SCORE_PITCH + across * FRAGMENT_QUADS;
}

fn weights_at(warp: u32, across: u32) -> u32 {
  return warp / ABREAST * FRAGMENT * WEIGHT_PITCH + across * FRAGMENT_OCTETS;
}
