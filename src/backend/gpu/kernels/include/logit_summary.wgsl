// All that a greedy pick needs to know of a range of a row's logits.

#define LANES THREADS
#include "include/team_reduce.wgsl" NAME="all_sum", TYPE="vec2f", COMBINE="a + b"
#include "include/team_reduce.wgsl" NAME="all_max", TYPE="vec2f", COMBINE="max(a, b)"
#include "include/team_reduce.wgsl" NAME="all_min", TYPE="u32", COMBINE="min(a, b)"

struct Summary {
  // Of the raw logits and of the penalised ones.
  largest: vec2f,
  // Of exp(raw - largest.x).
  total: f32,
  // The first token with the largest penalised logit.
  best: u32,
}

const of_nothing = Summary(vec2(lowest), 0.0, 0u);

fn joined(a: Summary, later: Summary) -> Summary {
  let largest = max(a.largest, later.largest);
  let total = dot(vec2(a.total, later.total), exp(vec2(a.largest.x, later.largest.x) - largest.x));
  return Summary(largest, total, select(a.best, later.best, later.largest.y > a.largest.y));
}

fn joined_by_all(own: Summary, thread: u32) -> Summary {
  let largest = all_max(own.largest, thread);
  return Summary(largest, all_sum(vec2(own.total * exp(own.largest.x - largest.x)), thread).x,
                 all_min(select(all_ids, own.best, own.largest.y == largest.y), thread));
}

fn summarise(start: u32, end: u32, thread: u32) -> Summary {
  var own = of_nothing;
  for (var first = start + 4u * thread; first < end; first += ${4 * THREADS}u) {
    let raw = raw_logits(first);
    let logits = penalised(raw, first);
    let largest = vec2(max_of(raw), max_of(logits));
    let ids = select(vec4(all_ids), first + vec4(0u, 1u, 2u, 3u), logits == largest.yyyy);
    own = joined(own, Summary(largest, sum_of(exp(raw - largest.x)), min(min(ids.x, ids.y), min(ids.z, ids.w))));
  }
  return joined_by_all(own, thread);
}
