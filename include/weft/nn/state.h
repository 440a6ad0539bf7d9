// A module's parameters and buffers, in and out of safetensors files.
#pragma once

#include <filesystem>
#include <vector>

#include "weft/nn/module.h"

namespace weft::nn {

/// The parameters and then the buffers: the tensors themselves, not copies.
std::vector<NamedTensor> state(const Module& module);

/// Copies tensors from any device into the module's own memory, so optimizers and captured steps
/// stay valid. Floating dtypes convert. A missing, extra or misshapen tensor throws FormatError
/// and changes nothing.
void load_state(Module& module, const std::vector<NamedTensor>& saved);

/// Writes state(module). A crash or a failure leaves the old file whole.
void save(const Module& module, const std::filesystem::path& path);
/// load_state from a file.
void load(Module& module, const std::filesystem::path& path);

}  // namespace weft::nn
