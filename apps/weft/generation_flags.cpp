#include "generation_flags.h"

namespace weft::cli {

void GenerationFlags::declare(Flags& flags, const std::string& max_tokens_help) {
  flags.option("--max-tokens", config_.max_tokens, max_tokens_help);
  flags.option("--temperature", sampling_.temperature, "Sample at this temperature; 0 is greedy");
  flags.option("--top-k", sampling_.top_k, "Sample from the N likeliest tokens");
  flags.option("--top-p", sampling_.top_p, "Sample from the likeliest tokens that hold this mass");
  flags.option("--min-p", sampling_.min_p,
               "Sample from tokens at least X times as likely as the top one");
  flags.option("--typical-p", sampling_.typical_p,
               "Sample from the typical tokens that hold this mass");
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
  config.sampling = choose_sampling(sampling_);
  config.validate();
  return config;
}

}  // namespace weft::cli
