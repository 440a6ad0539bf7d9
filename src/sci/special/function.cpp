#include "sci/special/function.h"

#include <cmath>

#include "backend/cpu/thread_pool.h"
#include "core/formulas.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"

namespace weft::special {
namespace {

template <class T>
void evaluate_elements(const Evaluation& evaluation) {
  // A repeated argument is read in place.
  std::vector<Tensor> held;
  std::array<const T*, most_arguments> sources{};
  std::array<int64_t, most_arguments> steps{};
  for (const Tensor& argument : evaluation.arguments) {
    const size_t i = held.size();
    steps[i] = view::extent(argument) > 1 ? 1 : 0;
    held.push_back(steps[i] == 0 ? argument : view::contiguous(argument));
    sources[i] = host_pointer<T>(held[i]);
  }
  T* const out = host_pointer<T>(evaluation.out);
  const Function& function = evaluation.function;
  const auto cost = static_cast<int64_t>(function.flops);
  cpu::parallel_ranges(evaluation.out.numel(), cost, [&](int64_t begin, int64_t end) {
    std::array<double, most_arguments> point{};
    for (int64_t at = begin; at < end; ++at) {
      bool has_nan = false;
      for (size_t i = 0; i < held.size(); ++i) {
        point[i] = sources[i][at * steps[i]];
        has_nan = has_nan || std::isnan(point[i]);
      }
      out[at] = static_cast<T>(has_nan ? NAN : function.scalar(point));
    }
  });
}

Tensor derivative_at(const Function& function, size_t argument, const At& at) {
  if (function.derivatives[argument] == nullptr) {
    fail<UnsupportedError>(function.name,
                           "its derivative with respect to argument {} has no closed form; detach "
                           "that argument",
                           argument + 1);
  }
  return function.derivatives[argument](at);
}

Tensor record_function(const Function& function, const At& at) {
  autograd::Rule rule{.op = function.name, .inputs = at.arguments, .saved = at.arguments};
  rule.saved.push_back(at.y);
  rule.backward = [function](ops::Backward& pass) {
    At saved = {.y = pass.saved(pass.input_count())};
    for (int i = 0; i < pass.input_count(); ++i) saved.arguments.push_back(pass.saved(i));
    for (int i = 0; i < pass.input_count(); ++i) {
      if (!pass.wants(i)) continue;
      pass.give(i, ops::sum_to(pass.gradient() * derivative_at(function, i, saved), pass.shape(i)));
    }
  };
  rule.tangent = [&](const ops::Tensors& tangents) {
    Tensor total = zeros_like(at.y);
    for (size_t i = 0; i < tangents.size(); ++i) {
      if (tangents[i].defined()) total = total + tangents[i] * derivative_at(function, i, at);
    }
    return total;
  };
  return ops::record(at.y, std::move(rule));
}

}  // namespace

void Evaluation::on_cpu() const {
  (out.dtype() == DType::f64 ? evaluate_elements<double> : evaluate_elements<float>)(*this);
}

Placement placement_of(std::string_view name, std::span<const Operand> operands) {
  Tensor first;
  Shape shape;
  for (const Operand& operand : operands) {
    const Tensor& tensor = operand.tensor;
    if (tensor.defined() ? is_complex(tensor.dtype()) : operand.is_complex) {
      fail<UnsupportedError>(name, "the arguments must be real, not {}",
                             tensor.defined() ? to_string(tensor.dtype()) : "complex");
    }
    if (!tensor.defined()) continue;
    if (!first.defined()) first = tensor;
    ops::check_device(name, first, tensor);
    ops::check_not_quantized(name, tensor.dtype());
    try {
      shape = broadcast_shapes(shape, tensor.shape());
    } catch (const ShapeError&) {
      fail<ShapeError>(name, "shapes {} and {} do not broadcast", shape, tensor.shape());
    }
  }
  if (!first.defined()) return {DType::f64, Device::cpu()};
  return {ops::common_dtype(operands, FormulaDomain::real), first.device()};
}

Tensor placed(const Operand& operand, DType dtype, const Device& device) {
  if (!operand.tensor.defined()) return full({}, operand.number, dtype, device);
  return cast(to(operand.tensor, device), dtype);
}

Tensor evaluate(const Function& function, std::initializer_list<Operand> operands) {
  const auto [dtype, home] = placement_of(function.name, {operands.begin(), operands.size()});
  const bool on_host = function.file == nullptr;
  const Device device = on_host ? Device::cpu() : home;
  const DType working = on_host ? DType::f64 : compute_dtype(dtype);

  At at;
  Shape shape;
  bool tracked = false;
  for (const Operand& operand : operands) {
    at.arguments.push_back(placed(operand, working, device));
    shape = broadcast_shapes(shape, at.x().shape());
    tracked = tracked || ops::any_tracked(at.x());
  }
  at.y = Tensor::empty(shape, working, device);
  if (at.y.numel() > 0) {
    Evaluation evaluation = {function, at.arguments, at.y};
    for (Tensor& argument : evaluation.arguments) argument = view::broadcast(argument, shape);
    sci::run_kernel(device, evaluation);
  }
  return to(cast(tracked ? record_function(function, at) : at.y, dtype), home);
}

}  // namespace weft::special
