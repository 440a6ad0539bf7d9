#pragma once

#include <string_view>
#include <vector>

#include "weft/nn/module.h"

namespace weft::nn {

/// Copies each saved tensor into the target of its name, and into that one's f16 copy. Throws
/// FormatError before it changes anything, unless the two lists match.
void restore(std::string_view where, const std::vector<NamedTensor>& targets,
             const std::vector<NamedTensor>& saved);

}  // namespace weft::nn
