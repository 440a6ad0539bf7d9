// Merges the splits of attention_decode.wgsl. A thread makes four columns of one head.

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = group_index(id) * 64u + thread;
  if item >= p.items { return; }
  let quads = ceil_div(p.depth, 4u);
  let column = item % quads * 4u;
  let head = item / quads % p.heads;
  let sequence = item / quads / p.heads;

  var largest = f32(lowest);
  var total = 0.0;
  var sum = vec4f();
  for (var first = 0u; first < p.splits; first += 4u) {
#for i in 0..4
    {
      let count = select(0, 4, first + ${i}u < p.splits);
      let totals = partials_load4(partials_at(sequence, head, first + ${i}u, 4u * quads), count);
      let mix = partials_load4(partials_at(sequence, head, first + ${i}u, column), count);
      let own = select(lowest, totals.x, count > 0);
      let raised = max(largest, own);
      let shrink = exp2(vec2(largest, own) - raised);
      total = total * shrink.x + totals.y * shrink.y;
      sum = sum * shrink.x + mix * shrink.y;
      largest = raised;
    }
#end
  }
  out_store4(out_at(sequence, 0u, head, column), left(p.depth, column), sum / total);
}
