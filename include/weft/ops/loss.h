// Losses are f32, or f64 for f64 arguments.
#pragma once

#include <cstdint>
#include <optional>

#include "weft/ops/norm.h"
#include "weft/tensor.h"

namespace weft {

enum class LossReduction { mean, sum, none };

/// -log softmax(logits)[target], for logits (…, V) and integer targets (…). A negative target is
/// ignored: it has no loss, and the mean does not count it. The mean of no targets is 0.
/// The targets are placed and checked as the ids of `embedding` are.
Tensor cross_entropy(const Tensor& logits, const Tensor& targets,
                     LossReduction reduction = LossReduction::mean);

struct LinearCrossEntropyOptions {
  std::optional<NormOptions> norm;  ///< normalises x first
  Tensor bias;                      ///< (V)
  LossReduction reduction = LossReduction::mean;
  int64_t chunk_rows = 2048;  ///< the most rows of logits that exist at once
};

/// cross_entropy(linear(x, weight), targets) without storing all the logits. Where a gradient is
/// wanted it is computed now, while each chunk of logits exists; use NoGrad to evaluate.
Tensor linear_cross_entropy(const Tensor& x, const Tensor& weight, const Tensor& targets,
                            const LinearCrossEntropyOptions& options = {});

// In these three, both arguments have one shape.
Tensor mse_loss(const Tensor& predictions, const Tensor& targets,
                LossReduction reduction = LossReduction::mean);
/// Logarithms are held above -100, so probabilities of 0 and 1 give a finite loss.
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& targets,
                            LossReduction reduction = LossReduction::mean);
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets,
                                        LossReduction reduction = LossReduction::mean);

}  // namespace weft
