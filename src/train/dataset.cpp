#include "train/dataset.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::train {
namespace {

constexpr int64_t opening_tokens = 4, diagnostic_tokens = 2048;

int64_t share_of(int64_t count, double share) {
  return static_cast<int64_t>(std::ceil(share * static_cast<double>(count)));
}

}  // namespace

int64_t Dataset::tokens() const {
  int64_t count = text_.size();
  for (const ChatExample& example : conversations_) count += std::ssize(example.ids);
  return count;
}

int64_t Dataset::epoch_tokens(int64_t context) const {
  return text_.size() + conversations() * context;
}

Dataset Dataset::hold_out(double share, int64_t most_tokens) {
  if (!is_chat()) {
    const int64_t count = std::min(share_of(text_.size(), share), most_tokens);
    Dataset end(text_.slice(text_.size() - count, count));
    text_ = text_.slice(0, text_.size() - count);
    return end;
  }
  if (conversations() < 2) {
    fail<ArgumentError>("train", "one conversation leaves none to hold out; give --val-data");
  }
  const int64_t most = std::min(share_of(conversations(), share), conversations() - 1);
  auto first = conversations_.end() - 1;
  for (int64_t room = most_tokens - std::ssize(first->ids); conversations_.end() - first < most;
       --first) {
    room -= std::ssize(first[-1].ids);
    if (room < 0) break;
  }
  std::vector<ChatExample> end(first, conversations_.end());
  conversations_.erase(first, conversations_.end());
  return Dataset(std::move(end));
}

Dataset Dataset::first_row(int64_t context) const {
  return is_chat() ? Dataset(std::vector{conversations_.front()})
                   : Dataset(text_.slice(0, context + 1));
}

std::vector<int32_t> Dataset::opening() const {
  if (is_chat()) {
    const auto& [ids, mask] = conversations_.front();
    const auto reply = std::find(mask.begin() + 1, mask.end(), 1);
    return {ids.begin(), ids.begin() + (reply - mask.begin())};
  }
  std::vector<int32_t> ids(std::min(opening_tokens, text_.size()));
  text_.read(0, ids);
  return ids;
}

TokenBatch Dataset::batch(const BatchShape& shape, uint64_t seed, int64_t step,
                          const Shard& shard) const {
  return is_chat() ? shuffled_batch(conversations_, shape, seed, step, shard)
                   : shuffled_batch(text_, shape, seed, step, shard);
}

Tensor Dataset::loss(Trainer& trainer) const {
  return is_chat() ? trainer.evaluate(conversations_) : trainer.evaluate(text_);
}

Tensor Dataset::diagnostic_ids(int64_t context) const {
  if (is_chat()) {
    const std::vector<int32_t>& ids = conversations_.front().ids;
    return slice(Tensor::from(ids, {1, std::ssize(ids)}), 1, 0, context);
  }
  const int64_t length = std::min(context, text_.size());
  const int64_t windows = std::max<int64_t>(1, std::min(diagnostic_tokens, text_.size()) / length);
  std::vector<int32_t> ids(windows * length);
  text_.read(0, ids);
  return Tensor::from(ids, {windows, length});
}

std::map<std::string, double> Dataset::diagnostics(const Transformer& model,
                                                   int64_t context) const {
  const std::vector<nn::NamedTensor> named = model.diagnostics(diagnostic_ids(context));
  if (named.empty()) return {};
  std::vector<Tensor> means;
  means.reserve(named.size());
  for (const auto& [name, value] : named) means.push_back(mean(cast(value, DType::f32)));
  const std::vector<float> numbers = stack(means).to_vector();
  std::map<std::string, double> found;
  for (size_t i = 0; i < named.size(); ++i) found[named[i].name] = numbers[i];
  return found;
}

void check_length(const Dataset& training, const Dataset& held_out, int64_t context) {
  if ((training.is_chat() || training.tokens() > context) && held_out.tokens() >= 2) return;
  fail<ArgumentError>("train",
                      "the data is too short: it has {} tokens to train on and {} held out, and a "
                      "context of {} needs {} and 2",
                      training.tokens(), held_out.tokens(), context, context + 1);
}

}  // namespace weft::train
