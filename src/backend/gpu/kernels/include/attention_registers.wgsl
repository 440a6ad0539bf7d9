// Attention in ordinary registers. A workgroup keeps ROWS rows, and streams past them in blocks of
// BLOCK. A team of LANES threads keeps four of the rows, each lane a share of their columns.
//
// A team scores its rows against a run of LANES streamed rows at a time. Each lane then has the
// scores of one query for four keys. Lanes number the rows differently, so that a lane's item n is
// item 0 of the lane whose index differs by XOR n, and trading items takes no selects.

#include "include/attention_rules.wgsl"

#define THREADS ROWS / 4 * LANES
// The quads of a row that one thread has: lane, lane + LANES, …
#define OWNED ((D + 3) / 4 + LANES - 1) / LANES
#define QUADS OWNED * LANES
// How many of them the source spells out.
#define UNROLLED UNROLL && OWNED <= 4 ? OWNED : 1
// Two teams alternate, since neighbours that read one address halve the cost of the read.
#define SPREAD SHUFFLE_WIDTH != LANES ? 2 : 1
#include "include/team_trade.wgsl"

var<private> lane: u32;
var<private> team_row: u32;

fn join_team(first_row: u32, thread: u32) {
  lane = thread / SPREAD % LANES;
  team_row = first_row + 4u * (thread / ${SPREAD * LANES}u * SPREAD + thread % SPREAD);
}

fn kept_row(i: u32) -> u32 {
  return team_row + ${BY_KEYS ? "i" : "(i ^ (lane % 4u))"};
}

fn streamed_row(run: u32, j: u32) -> u32 {
  return run + (j ^ ${BY_KEYS ? "lane" : "(lane / 4u * 4u)"});
}
