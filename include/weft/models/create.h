#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weft/models/transformer.h"

namespace weft {

/// Settings that only some architectures have, as text: {{"d_v", "2"}, {"gate", "two-layer"}}.
using ModelSettings = std::map<std::string, std::string>;

/// The sizes that every architecture has. Each derives its others from these, and its settings.
struct ModelSizes {
  int64_t vocab_size = 0;
  int64_t context_length = 0;
  int64_t width = 0;
  int64_t layers = 0;
  int64_t heads = 0;
  ModelSettings settings;
};

/// A new model in f32, ready to train, without dropout. A seed gives the same weights on every
/// device. Throws UnsupportedError for an architecture that Weft lacks, and ArgumentError.
std::unique_ptr<Transformer> create_model(std::string_view architecture, const ModelSizes& sizes,
                                          const Device& device = Device::cpu(), uint64_t seed = 0);

/// The keys of the settings that an architecture has.
std::vector<std::string> architecture_settings(std::string_view architecture);
/// Throws as create_model() does for an architecture that Weft lacks, or a key that it lacks.
void check_architecture(std::string_view architecture, const ModelSettings& settings = {});

}  // namespace weft
