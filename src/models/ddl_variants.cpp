// The six architectures, and which configs suit them.
#include "models/ddl_variants.h"

#include "core/fail.h"
#include "models/common.h"

namespace weft {
namespace {

constexpr DdlVariant variants[] = {{"baseline", false, Compression::none, false},
                                   {"ddl", true, Compression::none, false},
                                   {"ddl-tokenconv", true, Compression::tokens, false},
                                   {"ddl-ec", true, Compression::tokens, true},
                                   {"ddl-cc", true, Compression::channels, false},
                                   {"ddl-cc-ec", true, Compression::channels, true}};

constexpr int64_t default_channels = 4, most_channels = 1024;

void check_backbone(const DdlConfig& config) {
  const std::string& name = config.variant;
  if (config.width % config.heads != 0) {
    fail<ArgumentError>(name, "{} heads do not divide the width of {}", config.heads, config.width);
  }
  if (!(config.rope_ratio > 0 && config.rope_ratio <= 1)) {
    fail<ArgumentError>(name, "rope_ratio must be above 0 and at most 1, not {}",
                        config.rope_ratio);
  }
  if (rotary_size(config) == 0) {
    fail<ArgumentError>(name, "a rope_ratio of {} turns no pair of a head of {}", config.rope_ratio,
                        config.width / config.heads);
  }
  rope_frequencies({.size = rotary_size(config), .base = config.rope_base});
  if (!(config.norm_epsilon >= 0 && config.norm_epsilon <= 1)) {
    fail<ArgumentError>(name, "norm_epsilon must be from 0 to 1, not {}", config.norm_epsilon);
  }
  check_dropout(name, config.dropout);
}

void check_state(const DdlConfig& config, const DdlVariant& variant) {
  if (config.channels < 1 || config.channels > most_channels) {
    fail<ArgumentError>(variant.name, "d_v must be from 1 to {}, not {}", most_channels,
                        config.channels);
  }
  if (variant.compression == Compression::none && config.channels != 1) {
    fail<ArgumentError>(variant.name,
                        "d_v cannot be {} without a compressor; ddl-tokenconv, ddl-ec, ddl-cc and "
                        "ddl-cc-ec have one",
                        config.channels);
  }
  if (config.taps < 1 || config.taps > PagedHistory::depth + 1) {
    fail<ArgumentError>(variant.name, "taps must be from 1 to {}, not {}", PagedHistory::depth + 1,
                        config.taps);
  }
}

}  // namespace

const DdlVariant& ddl_variant(std::string_view name) {
  std::string known;
  for (const DdlVariant& variant : variants) {
    if (variant.name == name) return variant;
    known += message("{}{}", known.empty() ? "" : ", ", variant.name);
  }
  fail<ArgumentError>("ddl", "the variant '{}' is not one of {}", name, known);
}

int64_t rotary_size(const DdlConfig& config) {
  const int64_t head_size = config.width / config.heads;
  return static_cast<int64_t>(static_cast<double>(head_size) * config.rope_ratio) / 2 * 2;
}

DdlConfig DdlConfig::checked() const {
  const DdlVariant& own = ddl_variant(variant);
  check_sizes(variant, {{"vocabulary", vocab_size},
                        {"context", context_length},
                        {"width", width},
                        {"layer count", layers},
                        {"head count", heads}});
  DdlConfig whole = *this;
  if (inner_width == 0) whole.inner_width = 8 * width / 3;
  if (channels == 0) whole.channels = own.compression == Compression::none ? 1 : default_channels;
  whole.delta = delta.checked();
  check_sizes(variant, {{"inner width", whole.inner_width}});
  check_backbone(whole);
  check_state(whole, own);
  return whole;
}

}  // namespace weft
