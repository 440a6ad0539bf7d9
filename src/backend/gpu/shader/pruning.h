#pragma once

#include <string>
#include <string_view>

namespace weft::gpu {

/// Preprocessed WGSL without the functions that nothing calls, so that an include costs a kernel
/// only what it uses. Functions with attributes stay, and so does text that does not parse.
std::string without_unused_functions(std::string_view wgsl);

}  // namespace weft::gpu
