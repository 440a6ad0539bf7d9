#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "weft/text/tokenizer.h"
#include "weft/train/run.h"

namespace weft {

/// Trains a language model on a text in memory. Unlike a TrainingRun it touches no file, need never
/// wait for the device, and by default is small enough to show learning within seconds.
///
/// It follows a TrainConfig's preset, its sizes and its settings for optimization and evaluation.
/// Those that name a file, a tokenizer or an adapter throw ArgumentError.
class TextTraining {
 public:
  static constexpr size_t max_text_bytes = size_t{32} << 20;

  /// A text file's bytes without a byte-order mark, and with UTF-16 turned into UTF-8. The
  /// constructors apply it; call it on each file before joining several. Throws FormatError for
  /// what is not text or is too large.
  static std::string decode(std::string bytes);

  /// A new model with one token for each character. Throws ArgumentError if the text is too short.
  TextTraining(std::string text, const TrainConfig& config, const Device& device);
  /// Fine-tunes a copy of `base`, on its device.
  TextTraining(std::string text, const TrainConfig& config, const Transformer& base,
               const Tokenizer& tokenizer);
  TextTraining(TextTraining&&) noexcept;
  TextTraining& operator=(TextTraining&&) noexcept;
  ~TextTraining();

  /// Whether step() has given every step that is due. At first the whole schedule is.
  bool done() const;
  /// Starts what work it can, and says whether step() would now return without waiting for a GPU.
  bool poll();
  /// Waits for the next update. Throws DivergenceError, or ArgumentError once done(). Any failure
  /// here or in poll() is final.
  StepMetrics step();

  /// Makes `steps` more steps due and no others, or with nothing the rest of the schedule. It never
  /// passes the schedule's end.
  void run_for(std::optional<int64_t> steps);
  /// Leaves due only the few steps that the device has already been given.
  void pause();

  /// With every choice filled in.
  const TrainConfig& config() const;
  /// It is in eval mode between calls, and may be used then. It may outlive the training.
  const std::shared_ptr<Transformer>& model() const;
  const Tokenizer& tokenizer() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
