// Products other than matmul. weft/_products.py gives them NumPy's arguments.
#include "weft/ops/products.h"

#include "binding.h"
#include "weft/ops/einsum.h"
#include "weft/ops/semiring.h"

namespace weft::python {
namespace {

const Family products_family("layout", [](nb::module_& module) {
  constexpr Row<Tensor(const Tensor&, const Tensor&)> of_two[] = {
      {"dot", dot},     {"vdot", vdot}, {"inner", inner},
      {"outer", outer}, {"kron", kron}, {"khatri_rao", khatri_rao}};
  for (const auto& [name, function] : of_two) module.def(name, function, no_gil);
  constexpr Row<Tensor(const Tensor&, const Tensor&, int)> with_number[] = {
      {"vecdot", vecdot}, {"cross", cross}, {"tensordot", tensordot}};
  for (const auto& [name, function] : with_number) module.def(name, function, no_gil);
  module.def("tensordot_along",
             nb::overload_cast<const Tensor&, const Tensor&, const Shape&, const Shape&>(tensordot),
             no_gil);
  module.def("multi_dot", multi_dot, no_gil);

  // Python passes each enum as its number.
  module.def(
      "semiring_matmul",
      [](const Tensor& a, const Tensor& b, int semiring) {
        return semiring_matmul(a, b, static_cast<Semiring>(semiring));
      },
      no_gil);
  module.def(
      "einsum",
      [](std::string_view equation, const std::vector<Tensor>& operands, int search,
         const ContractionPath& path) {
        return einsum(equation, operands, {static_cast<PathSearch>(search), path});
      },
      no_gil);
  module.def("einsum_path", [](std::string_view equation,
                               const std::vector<std::vector<int64_t>>& sizes, int search,
                               const ContractionPath& path) {
    std::vector<Shape> shapes;
    shapes.reserve(sizes.size());
    for (const std::vector<int64_t>& shape : sizes) shapes.emplace_back(shape);
    const ContractionPlan plan = [&] {
      const WithoutGil released;
      return einsum_path(equation, shapes, {static_cast<PathSearch>(search), path});
    }();
    return fields("path", plan.path, "steps", plan.steps, "multiplications", plan.multiplications,
                  "naive", plan.naive_multiplications, "largest", plan.largest_result);
  });
});

}  // namespace
}  // namespace weft::python
