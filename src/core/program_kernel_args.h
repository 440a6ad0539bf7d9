// The arguments of kernels whose code is given at run time, on the terms of kernel_args.h.
#pragma once

#include <string>
#include <vector>

#include "core/backend.h"
#include "weft/custom_kernel.h"

namespace weft {

/// One formula of a fused kernel, as Backend::elementwise would run it.
struct FusedStep {
  struct Source {
    int step = -1;        ///< an earlier step, whose result it is
    Operand operand = 0;  ///< or else a tensor or a number
  };

  Formula formula;
  std::vector<Source> sources;
  DType compute;
  DType dtype;  ///< the result is converted to it, also for the later steps
  Tensor out;   ///< contiguous; undefined where only later steps need the result
};

/// All tensors have one shape, and no output overlaps another tensor. No dtype is complex or fp8.
/// The last step has an output.
struct FusedArgs {
  std::vector<FusedStep> steps;
};

/// The distinct tensors of some steps.
struct FusedViews {
  explicit FusedViews(std::span<const FusedStep> steps);

  std::vector<Tensor> views;  ///< the outputs in their steps' order, and then the inputs
  int outputs = 0;
  /// For each source of each step its place in `views`, or -1 unless it is a tensor.
  std::vector<std::vector<int>> places;
};

struct ShaderArgs {
  const KernelDefinition& kernel;
  const KernelCall& call;
  const std::vector<Tensor>& inputs;
  const std::vector<Tensor>& outputs;
};

}  // namespace weft
