#pragma once

#include <deque>
#include <optional>
#include <span>

#include "generate/pick_listener.h"
#include "generate/sampler.h"
#include "generate/window.h"
#include "weft/replay.h"

namespace weft {

/// The device's side of a generation. Each step picks its token on the device and leaves it there
/// for the next, so steps are started before the host has read those ahead of them.
class TokenPipeline {
 public:
  /// `window` outlives the pipeline, and may already hold a start of the prompt.
  TokenPipeline(const LanguageModel& model, Window& window, std::span<const int32_t> prompt,
                const GenerationConfig& config);
  TokenPipeline(const TokenPipeline&) = delete;
  TokenPipeline& operator=(const TokenPipeline&) = delete;

  /// Starts as many steps as it may. `tokens` are the prompt and all that take() has returned.
  void start_steps(std::span<const int32_t> tokens);

  bool has_started() const { return filled_; }

  /// These two concern the oldest step that has been started.
  bool ready() const { return in_flight_.front().ready(); }
  GenerationStep take(int64_t position);

 private:
  void decode();

  Device device_;
  const PickListener* listener_;  // the model, if it is one
  int64_t steps_left_;            // to start
  bool filled_ = false;
  Window& window_;
  Sampler sampler_;
  std::optional<Replay> decode_step_;
  int64_t captured_bucket_ = 0;
  std::deque<Readback> in_flight_;
};

}  // namespace weft
