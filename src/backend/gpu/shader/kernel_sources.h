#pragma once

#include <optional>
#include <string_view>

namespace weft::gpu {

/// The text of a file under kernels/, such as "include/philox.wgsl". The build generates this.
std::optional<std::string_view> kernel_source(std::string_view name);

}  // namespace weft::gpu
