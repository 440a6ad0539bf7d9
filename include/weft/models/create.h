#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "weft/models/transformer.h"

namespace weft {

/// The sizes that every architecture has. Each derives its others from these.
struct ModelSizes {
  int64_t vocab_size = 0;
  int64_t context_length = 0;
  int64_t width = 0;
  int64_t layers = 0;
  int64_t heads = 0;
};

/// A new model in f32, ready to train, without dropout. A seed gives the same weights on every
/// device. Throws UnsupportedError for an architecture that Weft lacks, and ArgumentError.
std::unique_ptr<Transformer> create_model(std::string_view architecture, const ModelSizes& sizes,
                                          const Device& device = Device::cpu(), uint64_t seed = 0);

/// Throws as create_model() does for an architecture that Weft lacks.
void check_architecture(std::string_view architecture);

}  // namespace weft
