#pragma once

#include "backend/gpu/launchers/common.h"
#include "sci/kernel.h"

namespace weft::sci {

/// Lets a kernel take a c64 tensor, whose NAME_load and NAME_store then move one vec2f.
constexpr gpu::Vectors complex_pairs = {2};

/// The .wgsl files under src/sci. The build generates this.
gpu::KernelFiles kernel_files();

/// `kernel` is a path from src/sci without its extension, such as "fft/gpu/stockham". It may
/// include other such paths, and the back end's own "include/…" files.
inline gpu::Launch launch(gpu::Context& context, const char* kernel) {
  return {context, kernel, kernel_files()};
}

}  // namespace weft::sci
