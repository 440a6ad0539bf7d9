#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "weft/models/language_model.h"

namespace weft {

class Tokenizer;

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
  /// Scores as llama-perplexity does: whole windows alone, and in each only the predictions that
  /// are made from its second half. The default context is then at most 512.
  bool second_halves = false;
  /// Takes the place of each window's first token.
  std::optional<int32_t> bos;
  std::function<void(int64_t windows_done, int64_t windows)> on_progress;
};

struct EvalResult {
  double loss = 0;  ///< the mean over all predictions, in nats
  double perplexity = 0;
  int64_t tokens = 0;  ///< the predictions that were scored
};

/// Scores consecutive windows of `ids`, which do not overlap. By default every token but a
/// window's first is scored, and a short last window is kept.
EvalResult evaluate(const LanguageModel& model, std::span<const int32_t> ids,
                    const EvalOptions& options = {});
/// The same for a text, to which no BOS is added. With `second_halves` it is read as in
/// llama-perplexity: each window starts with BOS if the model asks for one, and a special token's
/// text is ordinary text.
EvalResult evaluate(const LanguageModel& model, const Tokenizer& tokenizer, std::string_view text,
                    EvalOptions options = {});

}  // namespace weft
