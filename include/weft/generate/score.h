#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "weft/models/language_model.h"

namespace weft {

/// The f32 logits (V) of the token after `ids`, on the model's device: those that generation picks
/// its first token from. `context` is as in GenerationConfig.
Tensor last_logits(const LanguageModel& model, std::span<const int32_t> ids,
                   std::optional<int64_t> context = {});

/// -log p(token | those before it) in nats, for every token but the first. Past the context it
/// slides, as generation does.
std::vector<float> surprisals(const LanguageModel& model, std::span<const int32_t> ids,
                              std::optional<int64_t> context = {});

struct EvalOptions {
  /// The tokens in a window. Default: the model's context, at most 4,096.
  std::optional<int64_t> context;
  std::optional<int64_t> max_windows;
  std::function<void(int64_t windows_done, int64_t windows)> on_progress;
};

struct EvalResult {
  double loss = 0;  ///< the mean over all predictions, in nats
  double perplexity = 0;
  int64_t tokens = 0;  ///< the predictions: all but the first token of each window
};

/// Scores consecutive windows of `ids`, which do not overlap. A short last one is kept.
EvalResult evaluate(const LanguageModel& model, std::span<const int32_t> ids,
                    const EvalOptions& options = {});

}  // namespace weft
