// Losses that compare element with element.
#include "weft/ops/loss.h"

#include "ops/shared.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

/// Broadcasting is refused: (n, 1) against (n) would silently compare every pair.
Tensor checked_predictions(std::string_view op, const Tensor& predictions, const Tensor& targets) {
  check_floating(op, "the predictions", predictions);
  check_device(op, predictions, targets);
  if (predictions.shape() != targets.shape()) {
    fail<ShapeError>(op, "predictions {} and targets {} differ in shape", predictions.shape(),
                     targets.shape());
  }
  return widened(predictions);
}

Tensor reduced(const Tensor& losses, LossReduction reduction) {
  if (reduction == LossReduction::none) return losses;
  return reduction == LossReduction::sum ? sum(losses) : mean(losses);
}

// The inner `where` keeps the slope at 0 finite.
Tensor bounded_log(const Tensor& p) {
  const Tensor is_zero = p == 0;
  return where(is_zero, -100, maximum(log(where(is_zero, 1, p)), -100));
}

}  // namespace

Tensor mse_loss(const Tensor& predictions, const Tensor& targets, LossReduction reduction) {
  const Tensor y = checked_predictions("mse_loss", predictions, targets);
  return reduced(square(y - targets), reduction);
}

Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& targets,
                            LossReduction reduction) {
  const Tensor p = checked_predictions("binary_cross_entropy", probabilities, targets);
  return reduced((targets - 1.0) * bounded_log(1 - p) - targets * bounded_log(p), reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets,
                                        LossReduction reduction) {
  const Tensor z = checked_predictions("binary_cross_entropy_with_logits", logits, targets);
  // Unlike softplus(z) - z * targets, this does not cancel at large z.
  return reduced(targets * softplus(-z) + (1.0 - targets) * softplus(z), reduction);
}

}  // namespace weft
