// The losses of weft/ops/loss.h as objects, for code that takes any loss.
#pragma once

#include <functional>

#include "weft/ops/loss.h"

namespace weft::nn {

/// Any function of this form is a loss.
using Loss = std::function<Tensor(const Tensor& outputs, const Tensor& targets)>;

template <Tensor (*function)(const Tensor&, const Tensor&, LossReduction)>
struct LossOf {
  LossReduction reduction = LossReduction::mean;

  Tensor operator()(const Tensor& outputs, const Tensor& targets) const {
    return function(outputs, targets, reduction);
  }
};

using MSELoss = LossOf<mse_loss>;
using CrossEntropyLoss = LossOf<cross_entropy>;
using BCELoss = LossOf<binary_cross_entropy>;
using BCEWithLogitsLoss = LossOf<binary_cross_entropy_with_logits>;

}  // namespace weft::nn
