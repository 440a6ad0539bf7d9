#pragma once

#include <span>
#include <string_view>

namespace weft::gpu {

struct KernelFile {
  std::string_view name;  ///< such as "include/philox.wgsl"
  std::string_view text;
};
using KernelFiles = std::span<const KernelFile>;

/// The files under kernels/. The build generates this.
KernelFiles kernel_files();

}  // namespace weft::gpu
