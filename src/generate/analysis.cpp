#include "weft/generate/analysis.h"

#include <algorithm>

#include "core/fail.h"
#include "core/view.h"
#include "generate/window.h"
#include "weft/autograd.h"
#include "weft/ops/layout.h"
#include "weft/ops/loss.h"
#include "weft/ops/order.h"
#include "weft/ops/reduce.h"

namespace weft {

Analysis analyze(const Transformer& model, std::span<const int32_t> ids, int64_t top) {
  constexpr int64_t rows_at_once = 32;  // of logits, which a sort holds several times over
  check_prompt(model, ids);
  if (top < 1) fail<ArgumentError>("analyze", "top must be at least 1, not {}", top);
  const NoGrad no_grad;
  const int64_t length = std::ssize(ids);

  Analysis analysis;
  const ForwardOptions traced{.trace = {.attention_weights = &analysis.attention}};
  const Tensor hidden = view::select(model.forward(id_rows(ids), traced), 0, 0);  // (T, C)
  for (Tensor& weights : analysis.attention) {
    weights = view::contiguous(view::select(weights, 0, 0), DType::f32);
  }

  std::vector<int32_t> following(ids.begin() + 1, ids.end());
  following.push_back(-1);  // nothing follows the last token
  const Tensor targets = Tensor::from(following, {length});
  std::vector<Tensor> losses, best_ids, best_probabilities;
  for (int64_t first = 0; first < length; first += rows_at_once) {
    const auto rows = [&](const Tensor& all) {
      return view::narrow(all, 0, first, std::min(rows_at_once, length - first));
    };
    const Tensor logits = model.logits_from_hidden(rows(hidden));
    losses.push_back(cross_entropy(logits, rows(targets), LossReduction::none));
    const Sorted best = topk(softmax(logits), std::min(top, model.vocab_size()));
    best_ids.push_back(clone(best.indices));
    best_probabilities.push_back(clone(best.values));
  }
  analysis.surprisals = view::narrow(concat(losses), 0, 0, length - 1);
  analysis.next_ids = concat(best_ids);
  analysis.next_probabilities = concat(best_probabilities);
  return analysis;
}

}  // namespace weft
