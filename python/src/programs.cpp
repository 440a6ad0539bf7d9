// Fusion and custom kernels, for weft/kernels.py.
#include <nanobind/stl/array.h>
#include <nanobind/stl/variant.h>

#include "binding.h"
#include "weft/compile.h"
#include "weft/custom_kernel.h"

namespace weft::python {
namespace {

using MaybeTensors = std::vector<MaybeTensor>;
using KernelTensors = std::vector<Tensor>;
using CpuForm = std::function<KernelTensors(const MaybeTensors&, KernelCall)>;
using GradientForm = std::function<MaybeTensors(const MaybeTensors&, const KernelTensors&,
                                                const KernelTensors&, KernelCall)>;

template <class To, class From>
std::vector<To> converted_list(const std::vector<From>& list, To (*convert)(const From&)) {
  std::vector<To> result;
  result.reserve(list.size());
  for (const From& item : list) result.push_back(convert(item));
  return result;
}

void make_kernel(CustomKernel* self, std::string name, std::string source,
                 std::vector<std::string> inputs, std::vector<std::string> outputs,
                 std::map<std::string, std::string> files, bool vectorized,
                 const std::optional<CpuForm>& cpu, const std::optional<GradientForm>& gradient) {
  KernelDefinition kernel{std::move(name),    std::move(source), std::move(inputs),
                          std::move(outputs), std::move(files),  vectorized};
  if (cpu) {
    kernel.cpu = [form = *cpu](const KernelTensors& tensors, const KernelCall& call) {
      return form(converted_list(tensors, or_none), call);
    };
  }
  if (gradient) {
    kernel.gradient = [form = *gradient](const KernelTensors& tensors, const KernelTensors& results,
                                         const KernelTensors& gradients, const KernelCall& call) {
      return converted_list(form(converted_list(tensors, or_none), results, gradients, call),
                            or_undefined);
    };
  }
  new (self) CustomKernel(std::move(kernel));
}

const Family programs_family("programs", [](nb::module_& module) {
  module.def("fuse", fuse, no_gil);
  nb::class_<KernelCall>(module, "Call")
      .def(nb::init<>())
      .def_rw("grid", &KernelCall::grid)
      .def_rw("parameters", &KernelCall::parameters)
      .def_rw("defines", &KernelCall::defines)
      .def("run_on", [](KernelCall& call, const Device& device) { call.device = device; })
      .def(
          "add_output",
          [](KernelCall& call, const Shape& shape, DType dtype, std::optional<double> fill) {
            call.outputs.push_back({shape, dtype, fill});
          },
          "shape"_a, "dtype"_a, "fill"_a.none());
  nb::class_<CustomKernel>(module, "Kernel")
      .def("__init__", make_kernel, "name"_a, "source"_a, "inputs"_a, "outputs"_a, "files"_a,
           "vectorized"_a, "cpu"_a.none(), "gradient"_a.none())
      .def(
          "run",
          [](const CustomKernel& kernel, const MaybeTensors& inputs, const KernelCall& call) {
            return kernel(converted_list(inputs, or_undefined), call);
          },
          no_gil);
});

}  // namespace
}  // namespace weft::python
