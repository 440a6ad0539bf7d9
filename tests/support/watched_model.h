#pragma once

#include <functional>
#include <utility>

#include "support/models.h"

namespace weft::test {

/// A tiny GPT-2 that tells a function, which may throw, how many tokens each cached pass takes.
class WatchedModel final : public LanguageModel {
 public:
  explicit WatchedModel(std::function<void(int64_t)> on_pass) : on_pass_(std::move(on_pass)) {}

  int64_t context_length() const override { return model_.context_length(); }
  int64_t vocab_size() const override { return model_.vocab_size(); }
  std::optional<KvLayout> cache_layout() const override { return model_.cache_layout(); }
  Tensor logits(const Tensor& ids, const Tensor& mask) const override {
    return model_.logits(ids, mask);
  }
  Tensor next_logits(const Tensor& ids, KvCache* cache) const override {
    on_pass_(ids.size(1));
    return model_.next_logits(ids, cache);
  }

 private:
  Gpt2 model_{tiny_config()};
  std::function<void(int64_t)> on_pass_;
};

}  // namespace weft::test
