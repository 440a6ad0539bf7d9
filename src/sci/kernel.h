// How the numerics library reaches a device. Its kernels are not methods of Backend, so that a
// program without it carries none of them.
//
// A kernel is a struct of tensors and settings, on the terms of core/kernel_args.h, with
//   void on_cpu() const;                    in its family's folder
//   void on_gpu(gpu::Context&) const;       in that folder's gpu/, beside its .wgsl files
#pragma once

#include <functional>

#include "weft/device.h"

namespace weft::gpu {
struct Context;
}

namespace weft::sci {

/// Calls `use` with a GPU's context, locked.
void with_context(const Device& device, const std::function<void(gpu::Context&)>& use);

template <class Kernel>
void run_kernel(const Device& device, const Kernel& kernel) {
  if constexpr (WEFT_GPU) {
    if (!device.is_cpu()) {
      return with_context(device, [&](gpu::Context& context) { kernel.on_gpu(context); });
    }
  }
  kernel.on_cpu();
}

}  // namespace weft::sci
