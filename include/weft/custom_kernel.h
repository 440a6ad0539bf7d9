// Kernels of your own, in WGSL. docs/custom_kernels.md describes what their text may use.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "weft/tensor.h"

namespace weft {

struct KernelOutput {
  Shape shape;
  DType dtype = DType::f32;
  std::optional<double> fill;  ///< what it holds beforehand; arbitrary by default
};

/// What may differ from call to call.
struct KernelCall {
  std::vector<KernelOutput> outputs;
  /// Workgroups along x, y and z.
  std::array<int64_t, 3> grid = {1, 1, 1};
  /// Run-time values, as p.NAME: u32 for an integer, f32 for a real.
  std::map<std::string, std::variant<int64_t, double>> parameters;
  /// The preprocessor's values. Each distinct set compiles a pipeline.
  std::map<std::string, std::variant<int64_t, std::string>> defines;
  /// Where a kernel without inputs runs.
  std::optional<Device> device;
};

struct KernelDefinition {
  using Tensors = std::vector<Tensor>;

  std::string name;  ///< for errors and profiles
  /// WGSL with an entry point `main`, and without bindings: those are generated.
  std::string source;
  /// The names that the source knows the tensors by.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// Further files for the source to #include, by name.
  std::map<std::string, std::string> files;
  /// Makes load4 and store4 single accesses where the layout allows. There is then no `store`.
  bool vectorized = false;

  /// Optional: the outputs for tensors on the CPU. It is not recorded for gradients.
  std::function<Tensors(const Tensors& inputs, const KernelCall& call)> cpu;
  /// Optional: one gradient for each input, of which an undefined one counts as zero. Of several
  /// outputs, it is called for each that has a gradient, with zeros for the others.
  std::function<Tensors(const Tensors& inputs, const Tensors& outputs,
                        const Tensors& output_gradients, const KernelCall& call)>
      gradient;
};

/// A kernel is compiled when a device first runs it with new dtypes, ranks, alignments or defines.
/// Nothing checks its indices.
class CustomKernel {
 public:
  /// Throws ArgumentError for a name that WGSL cannot use.
  explicit CustomKernel(KernelDefinition definition);

  /// Returns new, contiguous tensors. Inputs have any strides and are on one device; the source
  /// can tell that one is undefined. Throws ArgumentError, with the compiler's message, for a
  /// source that does not compile, and UnsupportedError on the CPU if there is no form for it.
  std::vector<Tensor> operator()(const std::vector<Tensor>& inputs, const KernelCall& call) const;

 private:
  std::shared_ptr<const KernelDefinition> definition_;
};

}  // namespace weft
