// One AdamW update, with clipping and unscaling folded into one factor on the gradients.

#include "include/math.wgsl" T="f32"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = (group_index(id) * 256u + thread) * 4u;
  let step = step_load4(step_at(0u), 4);
  if i >= p.size || step.w == 0.0 { return; }
  let rate = step.x;
  let count = left(p.size, i);

  let gradient = gradients_load4(gradients_at(i), count) * step.y;
  let first = p.beta1 * first_load4(first_at(i), count) + p.one_minus_beta1 * gradient;
  let second = p.beta2 * second_load4(second_at(i), count) + p.one_minus_beta2 * gradient * gradient;
  // 1 - beta^t, without the cancellation.
  let correction1 = -expm1(step.z * p.log_beta1);
  let correction2 = -expm1(step.z * p.log_beta2);

  let decayed = weights_load4(weights_at(i), count) * (1.0 - rate * p.weight_decay);
  let updated = decayed - rate / correction1 * first / (sqrt(second / correction2) + p.epsilon);
  first_store4(first_at(i), count, first);
  second_store4(second_at(i), count, second);
  weights_store4(weights_at(i), count, updated);
#if has_half_copy
  half_copy_store4(half_copy_at(i), count, updated);
#end
}
