#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weft/generate/config.h"
#include "weft/generate/result.h"
#include "weft/models/language_model.h"
#include "weft/text/tokenizer.h"

namespace weft {

struct BatchOptions {
  /// The most tokens in a prompt and its continuation. Default: the model's, at most 4,096.
  std::optional<int64_t> context;
  /// How many requests decode together, up to 1,024. The rest wait their turn.
  int64_t max_running = 32;
  /// The room in the KV cache, which all requests share: at least one context. Default: a context
  /// for each running request, or as much of that as fits 2 GiB and the device.
  std::optional<int64_t> cache_tokens;
  /// The most prompt tokens that are read between two steps of the running requests. Default: 512
  /// on a GPU and 128 on the CPU.
  std::optional<int64_t> prefill_chunk;
};

/// What is added to a request's logits before all that GenerationConfig does to them.
struct LogitOffsets {
  std::vector<std::pair<int32_t, float>> bias;  ///< by token id
  float presence_penalty = 0;   ///< taken from each token that the continuation holds
  float frequency_penalty = 0;  ///< taken from it again for each time that it occurs there

  bool operator==(const LogitOffsets&) const = default;
};

struct BatchRequest {
  std::vector<int32_t> prompt;
  /// A batch does not slide: a continuation that fills the context ends with FinishReason::length.
  GenerationConfig config;
  LogitOffsets offsets;
  /// Asks for each token's log-probability, and for those of this many of the likeliest tokens.
  std::optional<int64_t> logprobs;
  DecodeOptions decode = {.continuation = true};
};

/// Under the model's own logits, before offsets, penalties, temperature and filters.
struct TokenLogprob {
  int32_t token_id = 0;
  float logprob = 0;
};

using RequestId = uint64_t;

/// A request's next token, its end, or both. One with `finish_reason` or `error` is its last.
struct BatchEvent {
  RequestId request = 0;
  std::optional<GenerationStep> step;  ///< its logit includes the request's offsets
  /// The text that is now certain. It is valid UTF-8, and never part of a stop string.
  std::string text;
  float logprob = 0;                       ///< these two only if the request asked
  std::vector<TokenLogprob> top_logprobs;  ///< the likeliest first
  int64_t cached_tokens = 0;               ///< of the prompt, found in the cache and not computed
  std::optional<FinishReason> finish_reason;
  std::exception_ptr error;  ///< what the model or the device threw

  bool is_last() const { return finish_reason || error; }
};

struct BatchStatus {
  int64_t running = 0;
  int64_t waiting = 0;
  int64_t cache_tokens = 0;
  int64_t free_cache_tokens = 0;  ///< with those that are kept only for reuse
};

/// Many generations at once, which join and leave between steps, and share the cached pages of a
/// common prefix. Each gives what generate() gives, but for rounding. It starts no thread.
///
/// A request that samples with a seed reuses no pages, and so avoids even that on the CPU.
///
/// If the cache fills, the newest request is paused and later goes on, so none fails for room.
class BatchGenerator {
 public:
  /// The model must have a cache layout, and outlive the generator. Text and stop strings need a
  /// tokenizer, which is copied.
  explicit BatchGenerator(const LanguageModel& model, const BatchOptions& options = {},
                          const Tokenizer* tokenizer = nullptr);
  BatchGenerator(BatchGenerator&&) noexcept;
  BatchGenerator& operator=(BatchGenerator&&) noexcept;
  ~BatchGenerator();

  /// Throws what submit() would: GenerationError, IndexError for an id outside the vocabulary, or
  /// ArgumentError. This and context() may be called from any thread.
  void check(const BatchRequest& request) const;
  int64_t context() const;

  /// Requests start in the order of their ids.
  RequestId submit(BatchRequest request);
  /// Drops a request, with no further event. Does nothing if it has ended.
  void cancel(RequestId request);

  /// Whether every request has ended.
  bool done() const;
  /// Starts what work it can, and says whether step() would now return without waiting for a GPU.
  bool poll();
  /// Advances by about a token for each running request, and a chunk of the waiting prompts. The
  /// events may be none. A failure ends only the requests that it concerns, and is not thrown.
  std::vector<BatchEvent> step();

  BatchStatus status() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
