#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "support/files.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/models/gpt2.h"
#include "weft/models/load.h"
#include "weft/ops/in_place.h"

namespace weft::test {

inline Gpt2Config tiny_config(int64_t context = 24) {
  return {.vocab_size = 67,
          .context_length = context,
          .width = 32,
          .layers = 2,
          .heads = 2,
          .initial_deviation = 0.2};
}

/// Saves a seeded model whose gains and biases are random too, so that dropping one shows.
inline void save_tiny_gpt2(const std::filesystem::path& folder, const Gpt2Config& config) {
  const Gpt2 model(config);
  const NoGrad no_grad;
  uint32_t seed = 0;
  for (const Tensor& weight : model.parameters()) {
    if (weight.rank() > 1) continue;
    weight += random_tensor(weight.shape(), ++seed, Device::cpu(), DType::f32, 0.1F);
  }
  model.save(folder);
}

/// The same weights on any device.
inline std::unique_ptr<Transformer> tiny_gpt2(const Device& device, DType dtype = DType::f32,
                                              const Gpt2Config& config = tiny_config()) {
  const TempDir folder;
  save_tiny_gpt2(folder.path(), config);
  return load_model(folder.path().string(), {.device = device, .dtype = dtype});
}

/// Ids within tiny_config()'s vocabulary.
inline std::vector<int32_t> some_ids(int64_t count) {
  std::vector<int32_t> ids(count);
  for (int32_t i = 0; i < count; ++i) ids[i] = (i * i * 7 + i * 3 + 5) % 67;
  return ids;
}

}  // namespace weft::test
