#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "weft/nn/kv_cache.h"
#include "weft/tensor.h"

namespace weft {

/// What generation and scoring need of a model. Your own needs only the first three functions.
/// Token ids are i32, on the CPU or on the model's device.
class LanguageModel {
 public:
  virtual ~LanguageModel() = default;

  /// The most tokens that one pass takes.
  virtual int64_t context_length() const = 0;
  virtual int64_t vocab_size() const = 0;
  /// The logits (B, T, V) of the token that follows each of ids (B, T). `mask` is undefined or
  /// (B, T), where 0 hides a token from the others.
  virtual Tensor logits(const Tensor& ids, const Tensor& mask) const = 0;

  /// Where the cache lives and tokens are picked.
  virtual Device device() const { return Device::cpu(); }
  /// The tokens that end a text.
  virtual std::vector<int32_t> end_ids() const { return {}; }

  /// Without a layout there is no cache, and each new token costs a pass over all before it.
  virtual std::optional<KvLayout> cache_layout() const { return std::nullopt; }
  /// The logits (B, V) after the last of ids (B, T), which continue `cache` unless that is null.
  /// A model that has a cache layout overrides this; generation captures it in a Replay.
  virtual Tensor next_logits(const Tensor& ids, KvCache* cache) const;

  /// -log p(target) in nats for each of targets (B, T), which follow ids (B, T). A negative
  /// target gives 0.
  virtual Tensor token_losses(const Tensor& ids, const Tensor& targets) const;
};

}  // namespace weft
