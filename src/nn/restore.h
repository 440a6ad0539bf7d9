#pragma once

#include <string_view>
#include <vector>

#include "weft/nn/module.h"

namespace weft {
class Safetensors;
}

namespace weft::nn {

/// `assign` for a tensor that may be a parameter: unrecorded, and into its f16 copy too.
void overwrite(const Tensor& target, const Operand& source);

/// Overwrites each target with the saved tensor of its name. Throws FormatError before it changes
/// anything, unless the two lists match.
void restore(std::string_view where, const std::vector<NamedTensor>& targets,
             const std::vector<NamedTensor>& saved);
/// The same for a module's state.
void restore(Module& module, const Safetensors& file);

}  // namespace weft::nn
