#include "models/rope_json.h"

#include <cmath>

#include "core/fail.h"
#include "models/common.h"

namespace weft {
namespace {

constexpr std::string_view original_context_key = "original_max_position_embeddings";

// transformers takes a zero in these fields as a missing value.
std::optional<double> nonzero(const Json& field) {
  const std::optional<double> value = field.as_optional<double>();
  return value == 0 ? std::nullopt : value;
}

void read_yarn(const Json& fields, RopeConfig& rope) {
  rope.scaling = RopeScaling::yarn;
  rope.slow_turns = nonzero(fields["beta_slow"]);
  rope.fast_turns = nonzero(fields["beta_fast"]);
  rope.truncate = fields["truncate"].value_or(true);
  const std::optional<double> weight = nonzero(fields["mscale"]);
  const std::optional<double> shared_weight = nonzero(fields["mscale_all_dim"]);
  if (!rope.attention_factor && weight && shared_weight && rope.factor > 1) {
    const double growth = 0.1 * std::log(rope.factor);
    rope.attention_factor = (*weight * growth + 1) / (*shared_weight * growth + 1);
  }
}

// With one list for every length, LongRoPE is a fixed divisor for each pair.
void read_longrope(const Json& fields, RopeConfig& rope) {
  if (fields["short_factor"] != fields["long_factor"]) {
    refuse_field(fields, fields["long_factor"].field(), "frequencies that change with the length");
  }
  rope.divisors = fields["long_factor"].as<std::vector<double>>();
  if (!rope.attention_factor && rope.factor > 1) {
    rope.attention_factor = std::sqrt(1 + std::log(rope.factor) / std::log(rope.original_context));
  }
  rope.factor = 1;
}

Json divisors_json(const RopeConfig& rope, int64_t context_length) {
  // They absorb any other scaling, since a config has only one type.
  std::vector<double> divisors = rope.divisors;
  if (divisors.empty() || rope.scaling != RopeScaling::none) {
    divisors = rope_frequencies({.size = rope.size, .base = rope.base});
    const std::vector<double> scaled = rope_frequencies(rope);
    for (size_t i = 0; i < divisors.size(); ++i) divisors[i] /= scaled[i];
  }
  return Json::object({{"rope_type", "longrope"},
                       {"factor", 1.0},
                       {"attention_factor", make_rope(rope).scale},
                       {std::string(original_context_key), context_length},
                       {"short_factor", divisors},
                       {"long_factor", divisors}});
}

Json scaling_json(const RopeConfig& rope) {
  Json fields = Json::object({{"rope_type", "linear"}, {"factor", rope.factor}});
  if (rope.scaling == RopeScaling::linear) return fields;
  fields.set(original_context_key, rope.original_context);
  if (rope.scaling == RopeScaling::llama3) {
    return fields.set("rope_type", "llama3")
        .set("low_freq_factor", rope.slow_turns.value_or(1))
        .set("high_freq_factor", rope.fast_turns.value_or(4));
  }
  fields.set("rope_type", "yarn");
  if (rope.slow_turns) fields.set("beta_slow", *rope.slow_turns);
  if (rope.fast_turns) fields.set("beta_fast", *rope.fast_turns);
  if (rope.attention_factor) fields.set("attention_factor", *rope.attention_factor);
  if (!rope.truncate) fields.set("truncate", false);
  return fields;
}

}  // namespace

RopeConfig read_rope(const Json& config, int64_t context_length) {
  const Json older = config["rope_scaling"];
  const Json fields =
      older.is_null() || older.members().empty() ? config["rope_parameters"] : older;
  const auto inner_or_outer = [&](std::string_view key) {
    return fields[key].is_null() ? config[key] : fields[key];
  };
  if (const Json part = inner_or_outer("partial_rotary_factor"); part.value_or(1.0) != 1) {
    refuse_field(config, part.field(), "rotating a part of each head");
  }
  if (config["rope_interleaved"].value_or(false)) {
    refuse_field(config, "rope_interleaved", "interleaved pairs in this architecture");
  }
  for (const std::string_view layer_type : {"full_attention", "sliding_attention"}) {
    if (fields.contains(layer_type)) refuse_field(config, fields.field(), "a rope for each layer");
  }

  RopeConfig rope{.base = inner_or_outer("rope_theta").value_or(10000.0)};
  const Json type_field = fields[fields.contains("rope_type") ? "rope_type" : "type"];
  const std::string type = type_field.value_or("default");
  if (type == "default") return rope;
  rope.original_context =
      config[original_context_key].value_or(fields[original_context_key].value_or(context_length));
  if (type == "linear" || type == "llama3") {
    rope.scaling = type == "linear" ? RopeScaling::linear : RopeScaling::llama3;
    rope.factor = fields["factor"].as<double>();
    rope.slow_turns = fields["low_freq_factor"].as_optional<double>();
    rope.fast_turns = fields["high_freq_factor"].as_optional<double>();
    return rope;
  }
  if (type != "yarn" && type != "longrope") {
    refuse_field(config, type_field.field(), message("\"{}\" scaling", type));
  }
  rope.factor = fields["factor"].value_or(static_cast<double>(context_length) /
                                          static_cast<double>(rope.original_context));
  rope.attention_factor = fields["attention_factor"].as_optional<double>();
  type == "yarn" ? read_yarn(fields, rope) : read_longrope(fields, rope);
  return rope;
}

void write_rope(Json& config, const RopeConfig& rope, int64_t context_length) {
  config.set("rope_theta", rope.base);
  if (!rope.divisors.empty() || (rope.attention_factor && rope.scaling != RopeScaling::yarn)) {
    config.set("rope_scaling", divisors_json(rope, context_length));
  } else if (rope.scaling != RopeScaling::none) {
    config.set("rope_scaling", scaling_json(rope));
  }
}

}  // namespace weft
