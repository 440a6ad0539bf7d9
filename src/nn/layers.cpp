#include "weft/nn/layers.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "weft/nn/lora.h"
#include "weft/ops/creation.h"
#include "weft/ops/linear.h"
#include "weft/random.h"

namespace weft::nn {
namespace {

Tensor fan_in_uniform(const Shape& shape, int64_t in, const LayerOptions& options) {
  const double bound = 1 / std::sqrt(static_cast<double>(std::max<int64_t>(in, 1)));
  return uniform(shape, -bound, bound, options.dtype, options.device);
}

void check_matrix(std::string_view layer, const Tensor& matrix) {
  if (matrix.rank() != 2) {
    fail<ShapeError>(layer, "the weight must be a matrix, not {}", matrix.shape());
  }
}

// Nothing leaves the choice to the op, which follows MixedPrecision.
std::optional<DType> result_dtype(const Tensor& weight) {
  const DType dtype = weight.dtype();
  if (dtype == DType::f32 || dtype == DType::f64) return std::nullopt;
  const bool feeds_matrix_units =
      (dtype == DType::f16 || is_quantized(dtype)) && weight.device().info().has("matrix-units");
  return feeds_matrix_units ? DType::f16 : DType::f32;
}

}  // namespace

Norm::Norm(NormOptions options)
    : weight(std::move(options.gain)),
      bias(std::move(options.bias)),
      epsilon_(options.epsilon),
      kind_(options.kind) {
  add_parameter("weight", weight);
  add_parameter("bias", bias);
}

Tensor Norm::operator()(const Tensor& x) const { return normalize(x, options()); }

LayerNorm::LayerNorm(int64_t width, const LayerOptions& options, double epsilon)
    : LayerNorm(ones({width}, options.dtype, options.device),
                options.bias ? zeros({width}, options.dtype, options.device) : Tensor(), epsilon) {}

LayerNorm::LayerNorm(Tensor gain, Tensor shift, double epsilon)
    : Norm({std::move(gain), std::move(shift), epsilon, NormKind::layer}) {}

Linear::Linear(int64_t in, int64_t out, const LayerOptions& options)
    // Braces fix the order of the two draws.
    : Linear{fan_in_uniform({out, in}, in, options),
             options.bias ? fan_in_uniform({out}, in, options) : Tensor()} {}

Linear::Linear(Tensor matrix, Tensor shift) : weight(std::move(matrix)), bias(std::move(shift)) {
  check_matrix("Linear", weight);
  if (bias.defined() && bias.shape() != Shape{weight.size(0)}) {
    fail<ShapeError>("Linear", "a bias of {} does not fit a weight of {}", bias.shape(),
                     weight.shape());
  }
  add_parameter("weight", weight);
  add_parameter("bias", bias);
}

Tensor Linear::operator()(const Tensor& x, const LinearCall& call) const {
  LinearOptions options{.bias = bias,
                        .activation = call.activation,
                        .gated = call.gated,
                        .residual = call.residual,
                        .dtype = call.dtype};
  if (call.norm != nullptr) options.norm = call.norm->options();
  if (!call.dtype && !call.residual.defined()) options.dtype = result_dtype(weight);
  return lora() != nullptr ? lora_->apply(x, weight, options) : linear(x, weight, options);
}

Embedding::Embedding(int64_t rows, int64_t width, const LayerOptions& options)
    : Embedding(normal({rows, width}, 0, 1, options.dtype, options.device)) {}

Embedding::Embedding(Tensor table) : weight(std::move(table)) {
  check_matrix("Embedding", weight);
  add_parameter("weight", weight);
}

Tensor Embedding::operator()(const Tensor& ids, EmbeddingOptions options) const {
  if (!options.dtype && !options.residual.defined()) {
    options.dtype = promote(weight.dtype(), DType::f32);
  }
  return embedding(weight, ids, options);
}

}  // namespace weft::nn
