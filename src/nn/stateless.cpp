#include "weft/nn/stateless.h"

#include "nn/checks.h"
#include "weft/ops/dropout.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::nn {
namespace {

/// An op with all its arguments but the first fixed.
template <class Op, class... Args>
UnaryFunction with(Op op, Args... arguments) {
  return [=](const Tensor& x) { return op(x, arguments...); };
}

}  // namespace

Lambda::Lambda(UnaryFunction function) : function_(std::move(function)) {
  if (!function_) fail<ArgumentError>("Lambda", "the function is empty");
}

ReLU::ReLU() : Lambda(relu) {}
LeakyReLU::LeakyReLU(double slope) : Lambda(with(leaky_relu, slope)), slope(slope) {}
ELU::ELU(double alpha) : Lambda(with(elu, alpha)), alpha(alpha) {}
GELU::GELU(GeluForm form) : Lambda(form == GeluForm::exact ? gelu : gelu_tanh), form(form) {}
SiLU::SiLU() : Lambda(silu) {}
Sigmoid::Sigmoid() : Lambda(sigmoid) {}
Tanh::Tanh() : Lambda(tanh) {}
Softmax::Softmax(int axis) : Lambda(with(softmax, axis)), axis(axis) {}
Softplus::Softplus() : Lambda(softplus) {}
Flatten::Flatten(int first, int last)
    : Lambda(with(flatten, first, last)), first(first), last(last) {}

MaxPool1d::MaxPool1d(int64_t window, const Pool1dOptions& options)
    : Pool(max_pool1d, window, options) {}
MaxPool2d::MaxPool2d(Size2d window, const Pool2dOptions& options)
    : Pool(max_pool2d, window, options) {}
AvgPool1d::AvgPool1d(int64_t window, const Pool1dOptions& options)
    : Pool(avg_pool1d, window, options) {}
AvgPool2d::AvgPool2d(Size2d window, const Pool2dOptions& options)
    : Pool(avg_pool2d, window, options) {}

Dropout::Dropout(double rate) : rate_(rate) { check_share("Dropout", "the rate", rate); }

Tensor Dropout::operator()(const Tensor& x) const { return is_training() ? dropout(x, rate_) : x; }

}  // namespace weft::nn
