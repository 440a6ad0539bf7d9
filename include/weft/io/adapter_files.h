// A PEFT folder holds an adapter and names the model that it belongs on.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "weft/io/model_files.h"

namespace weft {

inline constexpr std::string_view adapter_config_file = "adapter_config.json";
inline constexpr std::string_view adapter_weights_file = "adapter_model.safetensors";

inline bool holds_adapter(const ModelFiles& files) { return files.contains(adapter_config_file); }

/// The base that an adapter names, as resolve_model() takes it. Throws FormatError if it has none.
std::string adapter_base_name(const ModelFiles& adapter);

/// One model, with the base's configuration and weights. The adapter's other files, such as a
/// tokenizer or a chat template, hide the base's. Throws NotFoundError if `adapter` holds none, and
/// UnsupportedError if `base` holds one too.
std::shared_ptr<const ModelFiles> with_adapter(std::shared_ptr<const ModelFiles> base,
                                               std::shared_ptr<const ModelFiles> adapter);

}  // namespace weft
