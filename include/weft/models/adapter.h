// LoRA adapters on a model's projections, stored as the PEFT library stores them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "weft/models/transformer.h"
#include "weft/nn/lora.h"

namespace weft {

class ModelFiles;

struct LoraOptions {
  int64_t rank = 8;
  std::optional<double> alpha;  ///< the update is scaled by alpha / rank; default 2 × rank
  double dropout = 0;           ///< on the adapters' inputs
  /// Ends of projections' names, such as "q_proj" or "attn.c_proj". Default: every projection.
  std::vector<std::string> targets;
  uint64_t seed = 0;  ///< gives the same values on every device
};

/// Freezes the model and gives it a new adapter to train, in place of any that it had. The outputs
/// start as the base's. Throws ArgumentError, also for a target that matches nothing.
void add_adapter(Transformer& model, const LoraOptions& options = {});

enum class AdapterUse {
  inference,  ///< frozen, with its scales multiplied in, which saves a dispatch in each layer
  training,   ///< exactly as stored
};

/// Freezes the model and gives it a PEFT folder's adapter, in place of any that it had. Throws
/// UnsupportedError for a feature that Weft lacks, or FormatError if it was made for another model,
/// and then changes nothing.
void load_adapter(Transformer& model, const ModelFiles& files,
                  AdapterUse use = AdapterUse::inference);

/// Writes adapter_config.json and adapter_model.safetensors. `base` is the name that opens the
/// model without its adapter: a path, which is made absolute, or a hub name.
void save_adapter(const Transformer& model, const std::filesystem::path& folder,
                  const std::string& base);

struct AdaptedProjection {
  NamedProjection projection;
  nn::LoraPart part;  ///< views of the model's own tensors
};

std::vector<AdaptedProjection> adapted_projections(const Transformer& model);
/// The number of values that the model's adapter holds; 0 if it has none.
int64_t adapter_size(const Transformer& model);

/// Adds the adapter to the weights and removes it. A quantized matrix that it changes becomes f32.
void merge_adapter(Transformer& model);

/// Writes the model with its adapter merged, its tokenizer and its chat template as a new folder,
/// whole or not at all. Matrices are by default f32 if the base's are, and else f16. Returns that
/// dtype. Throws ArgumentError if there is no adapter, or the folder holds anything.
DType save_merged_model(const ModelFiles& files, const std::filesystem::path& folder,
                        std::optional<DType> dtype = std::nullopt);

}  // namespace weft
