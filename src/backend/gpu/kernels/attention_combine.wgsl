// Merges the splits of attention_decode.wgsl. A team of LANES threads makes four columns of one head.

#include "include/team_reduce.wgsl" NAME="team_max", TYPE="f32", COMBINE="max(a, b)"
#include "include/team_reduce.wgsl" NAME="team_sum", TYPE="f32", COMBINE="a + b"
#include "include/team_reduce.wgsl" NAME="team_sums", TYPE="vec4f", COMBINE="a + b"
// Splits that a thread reads at once.
#define READS UNROLL ? 5 : 1

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let wanted = (group_index(id) * THREADS + thread) / LANES;
  let item = min(wanted, p.items - 1u);
  let quads = ceil_div(p.depth, 4u);
  let column = item % quads * 4u;
  let head = item / quads % p.heads;
  let sequence = item / quads / p.heads;

  var largest = f32(lowest);
  var total = 0.0;
  var sum = vec4f();
  for (var first = thread % LANES; first < p.splits; first += ${READS * LANES}u) {
    var raised = largest;
#for i in 0..READS
    let split${i} = first + ${i * LANES}u;
    let count${i} = select(0, 4, split${i} < p.splits);
    let totals${i} = partials_load4(partials_at(sequence, head, split${i}, 4u * quads), count${i});
    let mix${i} = partials_load4(partials_at(sequence, head, split${i}, column), count${i});
    let own${i} = select(lowest, totals${i}.x, count${i} > 0);
    raised = max(raised, own${i});
#end
    total *= exp2(largest - raised);
    sum *= exp2(largest - raised);
    largest = raised;
#for i in 0..READS
    total += totals${i}.y * exp2(own${i} - raised);
    sum += mix${i} * exp2(own${i} - raised);
#end
  }
  let shrink = exp2(largest - team_max(largest, thread));
  let result = team_sums(sum * shrink, thread) / team_sum(total * shrink, thread);
  if thread % LANES == 0u && wanted < p.items {
    out_store4(out_at(sequence, 0u, head, column), left(p.depth, column), result);
  }
}
