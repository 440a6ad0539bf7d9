// Each row's loss and, optionally, its gradient, which may overwrite the logits x.

#include "include/row_softmax.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  let totals = row_max_and_sum(team, thread);
  let wanted = min(targets_load(targets_at(team.row)), i32(p.columns) - 1);
  let counts = wanted >= 0;

  // By the thread that overwrites that logit, so before it does.
  let index = u32(max(wanted, 0));
  if team.columns > 0u && index / 8u % LANES == team.start / 8u {
    let loss = log(totals.y) + (totals.x - x_load(x_at(team.row, index)));
    losses_store(losses_at(team.row), select(0.0, loss, counts));
  }

#if has_d_x
  let scale = scale_load(scale_at());
  FOR_COLUMNS {
    let count = left(p.columns, column);
    let softmax = exp8(x_load8(x_at(team.row, column), count) - splat8(totals.x)) * (1.0 / totals.y);
    let lanes = i32(column) + vec4(0, 1, 2, 3);
    let one_hot = mat2x4f(vec4f(lanes == vec4(wanted)), vec4f(lanes + 4 == vec4(wanted)));
    d_x_store8(d_x_at(team.row, column), count, keep8((softmax - one_hot) * scale, select(0, 8, counts), 0.0));
  }
#end
}
