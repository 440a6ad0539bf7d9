// The flags that say how tokens are drawn and where a continuation ends.
#pragma once

#include "flags.h"
#include "weft/generate/config.h"

namespace weft::cli {

class GenerationFlags {
 public:
  explicit GenerationFlags(GenerationConfig defaults = {}) : config_(std::move(defaults)) {}

  void declare(Flags& flags, const std::string& max_tokens_help);
  /// Throws GenerationError.
  GenerationConfig config() const;

 private:
  GenerationConfig config_;
  SamplingChoice sampling_;
  std::vector<int32_t> end_ids_;
};

}  // namespace weft::cli
