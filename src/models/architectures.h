// What load_model() and create_model() call. A new architecture adds its two functions here, and a
// row in registry.cpp.
#pragma once

#include "io/json.h"
#include "weft/models/load.h"
#include "weft/models/registry.h"

namespace weft {

class StoredWeights;

struct Architecture {
  std::string name;  ///< "model_type" in config.json
  std::unique_ptr<Transformer> (*load)(const Json& config, StoredWeights& weights);
  detail::ModelFactory create;
  int64_t default_end_id;  ///< what transformers assumes when config.json has none
  std::vector<std::string> settings;
};

/// Throws UnsupportedError("[where] `setting` is "name", but …").
const Architecture& find_architecture(std::string_view name, std::string_view where,
                                      std::string_view setting);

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
