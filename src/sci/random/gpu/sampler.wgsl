// One draw of LAW a thread. kernels.h says what the parameters mean.

#include "random/gpu/variates.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = group_index(id) * 256u + thread;
  if i >= p.size { return; }
  start_draw(p.first + i);

#for n in 0..2
  #define X n == 0 ? "a" : "b"
  #if has_${X}
  let X = f32(${X}_load(${X}_at(i)));
  let ${X}_whole = u32(${X}_load(${X}_at(i)));
  #else
  let X = p.${X}_real;
  let ${X}_whole = p.${X}_whole;
  #end
#end

#if LAW == "uniform"
  let x = unit_uniform(next_words(1u)).x;
#elif LAW == "normal"
  let x = normal_of(next_words(2u).xy);
#elif LAW == "exponential"
  let x = exponential_of(next_words(2u).xy);
#elif LAW == "laplace"
  let words = next_words(3u);
  let x = exponential_of(words.xy) * select(-1.0, 1.0, words.z >= 0x80000000u);
#elif LAW == "gamma"
  let ratio = log_gamma_ratio(a);
  let x = select(select(precise_exp(ratio + precise_log(a)), a * precise_exp(ratio), a >= 1.0), 0.0, a == 0.0);
#elif LAW == "log_gamma"
  let x = select(log_gamma_ratio(a) + precise_log(a), -1e38, a == 0.0);
#elif LAW == "beta" || LAW == "f"
  let top = log_gamma_ratio(a);
  let quotient = top - log_gamma_ratio(b);
  #if LAW == "f"
  let x = precise_exp(quotient);
  #else
  // The logarithms of two large shapes would round by more than the draws spread.
  let near = max(a, b) < 1e6 * min(a, b);
  let odds = quotient + select(precise_log(a) - precise_log(b), precise_log(a / b), near);
  let lesser = precise_exp(-abs(odds));
  let share = lesser / (1.0 + lesser);
  let x = select(share, 1.0 - share, odds > 0.0);
  #end
#elif LAW == "t"
  let z = normal_of(next_words(2u).xy);
  let x = z * precise_exp(-0.5 * log_gamma_ratio(a));
#elif LAW == "bernoulli"
  let x = u32(bernoulli(a));
#elif LAW == "poisson"
  let x = poisson(a);
#elif LAW == "binomial"
  // 1 - p comes from the host where it can, since f32 rounds a p near 1.
  let rarer = rarer_outcomes(i32(a_whole), min(b, ${has_b ? "1.0 - b" : "p.b_complement"}));
  let x = select(rarer, i32(a_whole) - rarer, b > 0.5);
#elif LAW == "integers"
  let x = a_whole + up_to(b_whole - a_whole);
#elif LAW == "category"
  let row = i / p.per_row;
  var node = 1u;
  while node < p.leaves {
    let first = tree_load(tree_at(row, 2u * node));
    let second = tree_load(tree_at(row, 2u * node + 1u));
    node = 2u * node + u32(bernoulli(min(first, second) / (first + second)) == (second < first));
  }
  let x = node - p.leaves;
#end

#if LAW == "bits"
  out_store4(out_at(i, 0u), 4, block_of_words(0u));
#elif out_dtype == "bool"
  out_store(out_at(i), u32(x != 0));
#else
  out_store(out_at(i), out_scalar(x));
#end
}
