#include "core/deferral.h"

#include <algorithm>
#include <utility>

#include "core/formulas.h"
#include "core/program_kernel_args.h"
#include "core/view.h"

namespace weft {
namespace {

// Longer kernels take long to compile, and gain little.
constexpr size_t most_waiting_steps = 96;

struct WaitingStep {
  FusedStep step;  // its tensors are not yet broadcast, and it has no output yet
  Device device;
  Shape shape;
  std::weak_ptr<Storage> result;
};
using WaitingSteps = std::vector<WaitingStep>;

thread_local bool defers_steps = false;
// Apart from the list, which is slower to reach and may be destroyed before the thread's last op.
thread_local bool has_waiting_steps = false;
thread_local WaitingSteps waiting_steps;

Operand broadcast_operand(const Operand& operand, const Shape& shape) {
  const Tensor& x = operand.tensor;
  return !x.defined() || x.shape() == shape ? operand : view::broadcast(x, shape);
}

/// Any other step runs alone, so that its error comes from its own op.
bool can_wait(std::span<const Operand> operands, DType compute, const Tensor& out) {
  const size_t widest = out.device().is_cpu() ? 8 : 4;
  const auto is_plain = [&](DType dtype) {
    return !is_complex(dtype) && !is_quantized(dtype) && dtype != DType::f8_e4m3 &&
           dtype != DType::f8_e5m2 && byte_size(dtype) <= widest;
  };
  return is_plain(compute) && is_plain(out.dtype()) &&
         std::ranges::all_of(operands, [&](const Operand& operand) {
           return operand.tensor.defined() ? is_plain(operand.tensor.dtype()) : !operand.is_complex;
         });
}

/// The waiting step whose memory x views, or -1.
int step_behind(const Tensor& x) {
  if (!x.defined()) return -1;
  const auto found = std::ranges::find_if(waiting_steps, [&](const WaitingStep& waiting) {
    return waiting.result.lock() == x.impl().storage;
  });
  return found == waiting_steps.end() ? -1 : static_cast<int>(found - waiting_steps.begin());
}

/// Whether the operand is a waiting result in another order, or a part of one.
bool needs_memory(const Operand& operand) {
  const Tensor& x = operand.tensor;
  const int step = step_behind(x);
  return step >= 0 && (x.shape() != waiting_steps[step].shape ||
                       x.dtype() != waiting_steps[step].step.dtype || !x.is_contiguous());
}

FusedStep::Source source_for(const Operand& operand, const Tensor& out) {
  const int step = step_behind(operand.tensor);
  // A GPU has time to compute a result again wherever it is broadcast. The CPU stores it first.
  if (step >= 0 && (!out.device().is_cpu() || operand.tensor.numel() == out.numel())) return {step};
  return {.operand = operand};
}

/// Takes the outputs that have the last one's shape and device, with the steps that lead to them.
FusedArgs take_kernel(WaitingSteps& steps, int last) {
  const WaitingStep& target = steps[last];
  const auto joins = [&](const WaitingStep& other) {
    return other.step.out.defined() && other.shape == target.shape && other.device == target.device;
  };
  std::vector<bool> needed(last + 1);
  for (int i = last; i >= 0; --i) {
    needed[i] = needed[i] || joins(steps[i]);
    for (const FusedStep::Source& source : steps[i].step.sources) {
      if (needed[i] && source.step >= 0) needed[source.step] = true;
    }
  }
  FusedArgs kernel;
  std::vector<int> renumbered(last + 1);
  for (int i = 0; i <= last; ++i) {
    if (!needed[i]) continue;
    renumbered[i] = static_cast<int>(kernel.steps.size());
    FusedStep& step = kernel.steps.emplace_back(steps[i].step);
    step.out = joins(steps[i]) ? std::exchange(steps[i].step.out, {}) : Tensor();
    for (FusedStep::Source& source : step.sources) {
      if (source.step >= 0) source.step = renumbered[source.step];
      source.operand = broadcast_operand(source.operand, target.shape);
    }
  }
  return kernel;
}

void run_fused(const FusedArgs& kernel) {
  const FusedStep& last = kernel.steps.back();
  if (kernel.steps.size() > 1) return backend_of(last.out).fused(kernel);
  std::vector<Operand> operands;
  operands.reserve(last.sources.size());
  for (const FusedStep::Source& source : last.sources) operands.push_back(source.operand);
  compute_at_once(last.formula, operands, last.compute, last.out);
}

/// Sets the mode until the end of the scope.
class DeferralMode {
 public:
  explicit DeferralMode(bool defers) : previous_(std::exchange(defers_steps, defers)) {}
  DeferralMode(const DeferralMode&) = delete;
  DeferralMode& operator=(const DeferralMode&) = delete;
  ~DeferralMode() { defers_steps = previous_; }

 private:
  bool previous_;
};

}  // namespace

void compute_at_once(Formula formula, std::span<const Operand> operands, DType compute,
                     const Tensor& out) {
  if (out.numel() == 0) return;
  Operand shaped[] = {0, 0, 0};
  for (size_t i = 0; i < operands.size(); ++i) {
    shaped[i] = broadcast_operand(operands[i], out.shape());
  }
  backend_of(out).elementwise(formula, {shaped, operands.size()}, compute, out);
}

void compute_fresh(Formula formula, std::span<const Operand> operands, DType compute,
                   const Tensor& out) {
  if (!is_deferring() || out.numel() == 0 || !can_wait(operands, compute, out)) {
    return compute_at_once(formula, operands, compute, out);
  }
  if (waiting_steps.size() == most_waiting_steps || std::ranges::any_of(operands, needs_memory)) {
    run_deferred();
  }
  FusedStep step{.formula = formula, .compute = compute, .dtype = out.dtype()};
  for (const Operand& operand : operands) step.sources.push_back(source_for(operand, out));
  waiting_steps.push_back({std::move(step), out.device(), out.shape(), out.impl().storage});
  has_waiting_steps = true;
}

Tensor fresh_copy(const Tensor& x, DType dtype) {
  Tensor copy = Tensor::empty(x.shape(), dtype, x.device());
  if (is_quantized(x.dtype()) || is_quantized(dtype)) {
    view::copy(x, copy);
  } else {
    const Operand source[] = {x};
    compute_fresh(Formula::copy, source, compute_dtype(x.dtype()), copy);
  }
  return copy;
}

void deferring(const std::function<void()>& work) {
  const DeferralMode waiting(true);
  work();
}

bool is_deferring() { return defers_steps; }

bool is_waiting(const Tensor& x) { return has_waiting_steps && step_behind(x) >= 0; }

void run_deferred() {
  if (!std::exchange(has_waiting_steps, false)) return;
  const DeferralMode at_once(false);
  WaitingSteps steps = std::exchange(waiting_steps, {});
  std::vector<int> alive;
  for (int i = static_cast<int>(steps.size()) - 1; i >= 0; --i) {
    auto& [step, device, shape, result] = steps[i];
    if (std::shared_ptr<Storage> storage = result.lock()) {
      step.out = Tensor(std::make_shared<TensorImpl>(TensorImpl{
          device, std::move(storage), shape, view::contiguous_strides(shape), 0, step.dtype}));
      alive.push_back(i);
    }
  }
  // A kernel may read what a smaller one has stored.
  std::ranges::stable_sort(alive, {}, [&](int i) { return steps[i].shape.numel(); });
  for (const int last : alive) {
    if (steps[last].step.out.defined()) run_fused(take_kernel(steps, last));
  }
}

void then_run_deferred(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    run_deferred();
    throw;
  }
  if (!is_deferring()) run_deferred();
}

}  // namespace weft
