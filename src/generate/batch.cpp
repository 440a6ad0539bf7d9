#include "weft/generate/batch.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "generate/pacing.h"
#include "generate/scheduler.h"
#include "generate/window.h"

namespace weft {
namespace {

constexpr std::string_view in_batch = "batch";
constexpr int64_t most_running = 1024;
constexpr int64_t most_logprobs = 1024;
constexpr int64_t cpu_prefill_chunk = 128;
constexpr uint64_t default_cache_bytes = uint64_t{2} << 30;
constexpr uint64_t most_working_bytes = uint64_t{256} << 20;

Scheduler::Limits choose_limits(const LanguageModel& model, const BatchOptions& options) {
  const int64_t chunk =
      options.prefill_chunk.value_or(model.device().is_cpu() ? cpu_prefill_chunk : prefill_chunk);
  if (options.max_running < 1 || options.max_running > most_running) {
    fail<ArgumentError>(in_batch, "from 1 to {} requests can run at once, not {}", most_running,
                        options.max_running);
  }
  if (chunk < 1) fail<ArgumentError>(in_batch, "a prefill chunk cannot have {} tokens", chunk);
  return {choose_context(model, options.context), options.max_running, chunk};
}

// With one page more than requests may use, for idle rows.
KvPool make_pool(const LanguageModel& model, const Scheduler::Limits& limits,
                 std::optional<int64_t> tokens) {
  const std::optional<KvLayout> layout = model.cache_layout();
  if (!layout) fail<UnsupportedError>(in_batch, "the model has no KV cache");
  if (tokens) {
    if (*tokens < limits.context) {
      fail<ArgumentError>(in_batch, "a cache of {} tokens cannot hold a context of {}", *tokens,
                          limits.context);
    }
    return {*layout, KvPool::pages_for(*tokens) + 1, model.device()};
  }
  const int64_t least = KvPool::pages_for(limits.context);
  const uint64_t page_bytes = std::max<uint64_t>(KvPool::page_bytes(*layout), 1);
  const int64_t most =
      std::min<int64_t>(least * limits.max_running, default_cache_bytes / page_bytes);
  for (int64_t pages = most; pages > least; pages /= 2) {
    try {
      // Held while the pool is made, so that the passes' temporaries fit afterwards.
      const auto working_bytes =
          static_cast<int64_t>(std::min(pages * page_bytes, most_working_bytes));
      const Tensor working = Tensor::empty({working_bytes / 4}, DType::f32, model.device());
      return {*layout, pages + 1, model.device()};
    } catch (const OutOfMemoryError&) {
      model.device().release_cached_memory();
    }
  }
  return {*layout, least + 1, model.device()};
}

void check_offsets(const LanguageModel& model, const LogitOffsets& offsets) {
  for (const auto& [id, bias] : offsets.bias) {
    check_ids(model, {&id, 1});
    if (!std::isfinite(bias)) fail<ArgumentError>(in_batch, "the bias of token {} is {}", id, bias);
  }
  if (!std::isfinite(offsets.presence_penalty) || !std::isfinite(offsets.frequency_penalty)) {
    fail<ArgumentError>(in_batch, "presence and frequency penalties must be finite");
  }
}

}  // namespace

class BatchGenerator::State {
 public:
  State(const LanguageModel& model, const BatchOptions& options, const Tokenizer* tokenizer)
      : limits(choose_limits(model, options)),
        scheduler(model, make_pool(model, limits, options.cache_tokens), limits),
        model_(model) {
    if (tokenizer != nullptr) tokenizer_ = *tokenizer;
  }

  // Checks the request, and returns how many new tokens it may have.
  int64_t room_for(const BatchRequest& request) const {
    using Cause = GenerationError::Cause;
    request.config.validate();
    check_prompt(model_, request.prompt);
    check_offsets(model_, request.offsets);
    if (const int64_t count = request.logprobs.value_or(0); count < 0 || count > most_logprobs) {
      fail<ArgumentError>(in_batch, "logprobs must be from 0 to {}, not {}", most_logprobs, count);
    }
    const int64_t context = request.config.context.value_or(limits.context);
    if (context > limits.context) {
      throw GenerationError(Cause::context, message("a context of {} is over the batch's {}",
                                                    context, limits.context));
    }
    if (std::ssize(request.prompt) >= context) {
      throw GenerationError(Cause::context,
                            message("the prompt has {} tokens, and the context of {} must hold "
                                    "it and at least one more",
                                    request.prompt.size(), context));
    }
    return std::min(request.config.max_tokens, context - std::ssize(request.prompt));
  }

  Continuation continuation_of(const BatchRequest& request) const {
    std::optional<StreamDecoder> decoder;
    if (tokenizer_) decoder.emplace(*tokenizer_, request.decode);
    return {model_, request.config, std::move(decoder)};
  }

  const Scheduler::Limits limits;
  Scheduler scheduler;

 private:
  const LanguageModel& model_;
  std::optional<Tokenizer> tokenizer_;
};

BatchGenerator::BatchGenerator(const LanguageModel& model, const BatchOptions& options,
                               const Tokenizer* tokenizer)
    : state_(std::make_unique<State>(model, options, tokenizer)) {}
BatchGenerator::BatchGenerator(BatchGenerator&&) noexcept = default;
BatchGenerator& BatchGenerator::operator=(BatchGenerator&&) noexcept = default;
BatchGenerator::~BatchGenerator() = default;

void BatchGenerator::check(const BatchRequest& request) const {
  state_->room_for(request);
  state_->continuation_of(request);
}

RequestId BatchGenerator::submit(BatchRequest request) {
  request.config.max_tokens = state_->room_for(request);
  Continuation continuation = state_->continuation_of(request);
  return state_->scheduler.submit(std::move(request), std::move(continuation));
}

int64_t BatchGenerator::context() const { return state_->limits.context; }
void BatchGenerator::cancel(RequestId request) { state_->scheduler.cancel(request); }
bool BatchGenerator::done() const { return state_->scheduler.done(); }
bool BatchGenerator::poll() { return state_->scheduler.poll(); }
std::vector<BatchEvent> BatchGenerator::step() { return state_->scheduler.step(); }
BatchStatus BatchGenerator::status() const { return state_->scheduler.status(); }

}  // namespace weft
