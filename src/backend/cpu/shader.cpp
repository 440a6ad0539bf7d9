// A custom kernel's own form for the CPU, which runs no WGSL.
#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"
#include "core/program_kernel_args.h"
#include "core/view.h"

namespace weft::cpu {

void CpuBackend::shader(const ShaderArgs& args) {
  const KernelDefinition& kernel = args.kernel;
  if (!kernel.cpu) {
    fail<UnsupportedError>(kernel.name,
                           "the CPU runs no WGSL: use a GPU, or give the kernel a cpu form");
  }
  const std::vector<Tensor> results = kernel.cpu(args.inputs, args.call);
  if (results.size() != args.outputs.size()) {
    fail<ArgumentError>(kernel.name, "its cpu form gives {} tensors for {} outputs", results.size(),
                        args.outputs.size());
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor& out = args.outputs[i];
    if (!results[i].defined() || results[i].shape() != out.shape() ||
        results[i].device() != out.device()) {
      fail<ShapeError>(kernel.name, "its cpu form gives {} for {}, which is {}",
                       describe(results[i]), kernel.outputs[i], describe(out));
    }
    view::copy(results[i], out);
  }
}

}  // namespace weft::cpu
