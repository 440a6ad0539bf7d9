#include "models/stacked_linear.h"

#include "core/fail.h"
#include "core/view.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"

namespace weft {

StackedLinear::StackedLinear(const StackSpec& spec, const std::string& path,
                             const WeightSource& weights) {
  std::vector<WeightSpec> matrices;
  for (const auto& [name, rows] : spec.parts) {
    projections_.push_back({.name = message("{}.{}_proj", path, name), .rows = rows});
    matrices.push_back({projections_.back().name + ".weight", {rows, spec.in}, 0, spec.deviation});
  }
  size_t end = 0;
  for (const Tensor& matrix : weights.get_stacked(matrices)) {
    const size_t first = end;
    std::string joined_name;
    std::vector<WeightSpec> biases;
    for (int64_t row = 0; row < matrix.size(0); row += spec.parts[end++].rows) {
      const auto& [name, rows] = spec.parts[end];
      joined_name += (row > 0 && name.size() > 1 ? "_" : "") + name;
      biases.push_back({projections_[end].name + ".bias", {rows}});
      projections_[end].first_row = row;
    }
    const Tensor bias = spec.bias ? weights.get_stacked(biases).front() : Tensor();
    nn::Linear* const layer =
        layers_.emplace_back(std::make_unique<nn::Linear>(matrix, bias)).get();
    modules_.push_back({joined_name + "_proj", layer});
    for (size_t i = first; i < end; ++i) projections_[i].layer = layer;
  }
}

Tensor StackedLinear::operator()(const Tensor& x, const nn::LinearCall& call) const {
  if (layers_.size() == 1) return (*layers_.front())(x, call);
  if (!call.gated) return concat(parts(x, call), -1);
  nn::LinearCall half = call;
  half.gated = false;
  const Tensor activated = (*layers_.front())(x, half);
  half.activation = Activation::none;
  return activated * (*layers_.back())(x, half);
}

std::vector<Tensor> StackedLinear::parts(const Tensor& x, const nn::LinearCall& call) const {
  std::vector<Tensor> results;
  Tensor product;
  for (const NamedProjection& part : projections_) {
    if (part.first_row == 0) product = (*part.layer)(x, call);
    results.push_back(slice(product, -1, part.first_row, part.first_row + part.rows));
  }
  return results;
}

std::vector<nn::NamedTensor> unstacked_parameters(const Transformer& model,
                                                  const std::string& prefix) {
  const std::vector<NamedProjection> projections = model.projections();
  std::vector<nn::NamedTensor> tensors;
  for (const auto& [name, tensor] : model.named_parameters()) {
    const size_t count = tensors.size();
    for (const NamedProjection& part : projections) {
      const Tensor& bias = part.layer->bias;
      const bool is_bias = bias.defined() && view::same(tensor, bias);
      if (!is_bias && !view::same(tensor, part.layer->weight)) continue;
      tensors.push_back({part.name + (is_bias ? ".bias" : ".weight"),
                         view::narrow(tensor, 0, part.first_row, part.rows)});
    }
    if (tensors.size() > count) continue;
    tensors.push_back({name == "lm_head.weight" ? name : prefix + name, tensor});
  }
  return tensors;
}

}  // namespace weft
