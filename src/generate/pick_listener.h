#pragma once

namespace weft {

/// A base for a LanguageModel that has more to report than its logits. Its next_logits() may be
/// captured, so it could not start a Readback there.
class PickListener {
 public:
  virtual ~PickListener() = default;

  /// A TokenPipeline has just started to pick a token from the model's last logits.
  virtual void on_pick() const = 0;
};

}  // namespace weft
