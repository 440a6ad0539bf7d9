#pragma once

#include "../model_flags.h"
#include "weft/train/config.h"

namespace weft::cli {

/// What `bench` and `tune` work on: a model's inference, a training step, or lone kernels.
class WorkloadFlags {
 public:
  /// `verb` starts the help of --kernels and --train.
  void declare(Flags& flags, std::string_view verb);
  /// Applies --set, and throws ArgumentError for flags that do not go together.
  void check(std::string_view command);

  /// MODEL, or else GPT-2 124M with random weights.
  std::unique_ptr<Transformer> load_model(const Context& context) const;

  bool kernels = false;
  std::string filter;
  bool train = false;
  TrainConfig training;

 private:
  ModelFlags model_;
  std::vector<std::string> settings_;
};

}  // namespace weft::cli
