#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/error.h"

namespace weft {

/// How a token is drawn. The steps apply in this order, each to what the last one left.
struct Sampling {
  double temperature = 1;        ///< finite and positive
  std::optional<int64_t> top_k;  ///< keeps the k likeliest tokens
  double top_p = 1;              ///< keeps the fewest likeliest tokens whose mass reaches it
  double min_p = 0;              ///< drops those less likely than this share of the likeliest
  double typical_p = 1;          ///< as top_p, by how near a token's surprisal is to the entropy

  bool operator==(const Sampling&) const = default;
};

/// Sampling as a user asks for it, in flags or options that may each be left out.
struct SamplingChoice {
  std::optional<double> temperature;
  std::optional<int64_t> top_k;
  std::optional<double> top_p, min_p, typical_p;
};

/// Nothing, for greedy, at temperature 0 or if nothing is given. Throws GenerationError, even for
/// a filter that greedy would not use.
std::optional<Sampling> choose_sampling(const SamplingChoice& choice);

struct GenerationConfig {
  int64_t max_tokens = 128;  ///< new ones
  /// Nothing is greedy: the largest logit, and of equals the lowest id.
  std::optional<Sampling> sampling;
  /// Divides the positive logits of tokens already in the text, and multiplies the negative ones.
  double repetition_penalty = 1;
  std::optional<uint64_t> seed;  ///< default: a different one each time
  /// Generation ends at the first of these in the continuation, which is cut from the text.
  std::vector<std::string> stop;
  /// Default: the model's. An empty list never ends early.
  std::optional<std::vector<int32_t>> end_ids;
  /// How many of the last tokens the model sees. Default: its own context, at most 4,096.
  std::optional<int64_t> context;

  /// Throws GenerationError for a value that no model could accept.
  void validate() const;

  std::string to_json() const;
  /// A missing or null field takes its default. Throws FormatError, for an unknown field too.
  static GenerationConfig from_json(std::string_view text);

  bool operator==(const GenerationConfig&) const = default;
};

/// A prompt or a setting that generation refuses.
class GenerationError : public ArgumentError {
 public:
  enum class Cause {
    empty_prompt,
    context,
    max_tokens,
    temperature,
    top_k,
    top_p,
    min_p,
    typical_p,
    repetition_penalty,
    stop,
    end_id,
  };

  GenerationError(Cause cause, const std::string& what)
      : ArgumentError("[generate] " + what), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace weft
