#include "weft/models/language_model.h"

#include "core/fail.h"
#include "weft/ops/layout.h"
#include "weft/ops/loss.h"

namespace weft {
namespace {

Tensor checked_logits(const LanguageModel& model, const Tensor& ids) {
  Tensor logits = model.logits(ids, {});
  Shape expected = ids.shape();
  expected.push_back(model.vocab_size());
  if (logits.shape() != expected) {
    fail<ShapeError>("model", "logits() gave {}, not {}", logits.shape(), expected);
  }
  return logits;
}

}  // namespace

Tensor LanguageModel::next_logits(const Tensor& ids, KvCache* cache) const {
  if (cache != nullptr) {
    fail<UnsupportedError>("model", "to use a cache, a model must override next_logits()");
  }
  return select(checked_logits(*this, ids), 1, -1);
}

Tensor LanguageModel::token_losses(const Tensor& ids, const Tensor& targets) const {
  return cross_entropy(checked_logits(*this, ids), targets, LossReduction::none);
}

}  // namespace weft
