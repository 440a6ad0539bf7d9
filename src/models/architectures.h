// What load_model() and create_model() call. A new architecture adds its two functions here, and a
// row in load.cpp.
#pragma once

#include "io/json.h"
#include "weft/models/create.h"
#include "weft/models/load.h"

namespace weft {

class StoredWeights;

/// A stored model of any file format, as transformers would describe it.
struct Checkpoint {
  Json config;
  Json generation_config;  ///< may be null
  std::shared_ptr<StoredWeights> weights;
};

/// The two halves of load_model(). The first reads only headers.
Checkpoint open_checkpoint(const ModelFiles& files, const LoadOptions& options);
std::unique_ptr<Transformer> load_stored_model(const Json& config, StoredWeights& weights,
                                               const Json& generation_config = {});

// A loader's ArgumentError reaches the user as a FormatError that names the config.
std::unique_ptr<Transformer> load_gpt2(const Json& config, StoredWeights& weights);
std::unique_ptr<Transformer> create_gpt2(std::string_view architecture, const ModelSizes& sizes,
                                         const Device& device, uint64_t seed);

std::unique_ptr<Transformer> load_llama(const Json& json, StoredWeights& weights);
std::unique_ptr<Transformer> create_llama(std::string_view architecture, const ModelSizes& sizes,
                                          const Device& device, uint64_t seed);

std::unique_ptr<Transformer> load_ddl(const Json& json, StoredWeights& weights);
std::unique_ptr<Transformer> create_ddl(std::string_view architecture, const ModelSizes& sizes,
                                        const Device& device, uint64_t seed);
std::vector<std::string> ddl_settings(std::string_view architecture);

}  // namespace weft
