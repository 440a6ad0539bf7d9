#include "weft/autograd.h"

#include "binding.h"

namespace weft::python {
namespace {

using TensorList = std::vector<Tensor>;
using BackwardRule = std::function<std::vector<MaybeTensor>(const TensorList& inputs,
                                                            const Tensor& output, const Tensor&)>;

Tensor apply_custom(const TensorFunction& forward, const BackwardRule& rule,
                    const TensorList& inputs) {
  const auto backward = [rule](const TensorList& saved, const Tensor& output,
                               const Tensor& gradient) {
    TensorList found;
    for (const MaybeTensor& each : rule(saved, output, gradient)) {
      found.push_back(or_undefined(each));
    }
    return found;
  };
  return custom_gradient({.forward = forward, .backward = backward}, inputs);
}

struct GradScope {
  std::optional<GradMode> mode;
};

const Family autograd_family("autograd", [](nb::module_& module) {
  nb::class_<GradScope>(module, "GradScope")
      .def(nb::init<>())
      .def("enter", [](GradScope& scope, bool enabled) { scope.mode.emplace(enabled); })
      .def("leave", [](GradScope& scope) { scope.mode.reset(); });
  module.def("is_grad_enabled", GradMode::is_enabled);
  module.def("set_data", set_data);
  module.def(
      "gradients",
      [](const Tensor& output, const TensorList& inputs, const MaybeTensor& seed, bool retain_graph,
         bool create_graph) {
        return gradients(output, inputs, {or_undefined(seed), retain_graph, create_graph});
      },
      "output"_a, "inputs"_a, "seed"_a.none(), "retain_graph"_a, "create_graph"_a, no_gil);
  module.def("custom", apply_custom, no_gil);
  module.def("checkpoint", checkpoint, no_gil);
  module.def(
      "jvp",
      [](const TensorFunction& f, const TensorList& inputs, const TensorList& tangents) {
        const JvpResult result = jvp(f, inputs, tangents);
        return std::pair(result.value, result.tangent);
      },
      no_gil);
  module.def("jacobian", jacobian, "f"_a, "x"_a, no_gil);
  module.def("hvp", hvp, "f"_a, "x"_a, "vector"_a, no_gil);
});

}  // namespace
}  // namespace weft::python
