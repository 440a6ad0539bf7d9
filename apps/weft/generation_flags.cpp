#include "generation_flags.h"

namespace weft::cli {

void GenerationFlags::declare(Flags& flags, const std::string& max_tokens_help) {
  flags.option("--max-tokens", config_.max_tokens, max_tokens_help);
  flags.option("--temperature", temperature_, "Sample at this temperature; 0 is greedy");
  flags.option("--top-k", top_k_, "Sample from the N likeliest tokens");
  flags.option("--top-p", top_p_, "Sample from the likeliest tokens that hold this mass");
  flags.option("--min-p", min_p_, "Sample from tokens at least X times as likely as the top one");
  flags.option("--typical-p", typical_p_, "Sample from the typical tokens that hold this mass");
  flags.option("--repetition-penalty", config_.repetition_penalty,
               "Above 1, discourages tokens already in the text");
  flags.option("--seed", config_.seed, "Makes sampling repeat");
  flags.option("--stop", config_.stop, "End before this text; may repeat");
  flags.option("--eos-id", end_ids_, "End at this token instead of the model's; may repeat");
  flags.option("--context", config_.context,
               "How many tokens the model sees (default: its own, at most 4096)");
}

GenerationConfig GenerationFlags::config() const {
  GenerationConfig config = config_;
  if (!end_ids_.empty()) config.end_ids = end_ids_;
  const bool greedy =
      temperature_ ? *temperature_ == 0 : !(top_k_ || top_p_ || min_p_ || typical_p_);
  config.sampling = {.temperature = greedy ? 1 : temperature_.value_or(1),
                     .top_k = top_k_,
                     .top_p = top_p_.value_or(1),
                     .min_p = min_p_.value_or(0),
                     .typical_p = typical_p_.value_or(1)};
  config.validate();  // a bad filter is refused even where greedy would not use it
  if (greedy) config.sampling.reset();
  return config;
}

}  // namespace weft::cli
