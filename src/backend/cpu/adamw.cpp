#include <cmath>

#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"

namespace weft::cpu {
namespace {

template <class T>
void run_adamw(const AdamWArgs& args) {
  double step[4];
  load_into(line_of(args.step), 4, step);
  const auto [learning_rate, gradient_factor, updates, enabled] = step;
  if (enabled == 0) return;
  const AdamWFactors<T> factors = {
      .gradient_factor = T(gradient_factor),
      .one_minus_beta1 = T(1 - args.beta1),
      .beta2 = T(args.beta2),
      .one_minus_beta2 = T(1 - args.beta2),
      .decay = T(1 - learning_rate * args.weight_decay),
      .step_size = T(learning_rate / (1 - std::pow(args.beta1, updates))),
      .root_correction = T(1 / std::sqrt(1 - std::pow(args.beta2, updates))),
      .epsilon = T(args.epsilon),
  };
  T* const p = host_pointer<T>(args.parameters);
  const T* const g = host_pointer<T>(args.gradients);
  T* const m = host_pointer<T>(args.first_moment);
  T* const v = host_pointer<T>(args.second_moment);
  const Line half_copy = line_of(args.half_copy);
  parallel_chunks(args.parameters.numel(), [&](int64_t i, int64_t count) {
    primitives<T>().adamw(factors, p + i, g + i, m + i, v + i, count);
    if (half_copy) store(p + i, count, half_copy.from(i));
  });
}

}  // namespace

void CpuBackend::adamw(const AdamWArgs& args) {
  visit_sum_type(args.parameters, [&]<class T>(T) { run_adamw<T>(args); });
}

}  // namespace weft::cpu
