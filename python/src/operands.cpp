#include "operands.h"

#include "weft/ops/in_place.h"

namespace weft::python {
namespace {

bool is_list_or_tuple(nb::handle object) {
  return nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object) ||
         PyRange_Check(object.ptr());
}

Tensor tensor_beside(nb::handle values, const Tensor& partner) {
  const nb::object make = nb::module_::import_("weft._convert").attr("tensor");
  if (!partner.defined()) return nb::cast<Tensor>(make(values));
  // Beside f64, Python's floats keep their precision.
  const bool wide = real_dtype(partner.dtype()) == DType::f64;
  const nb::object data =
      wide ? nb::module_::import_("numpy").attr("asarray")(values) : nb::borrow(values);
  return nb::cast<Tensor>(make(data, partner.device()));
}

}  // namespace

std::optional<Elements> Conversion<Elements>::read(nb::handle object) {
  const bool accepted = nb::isinstance<Tensor>(object) || PyFloat_Check(object.ptr()) ||
                        PyLong_Check(object.ptr()) || is_list_or_tuple(object) ||
                        Conversion<Operand>::read(object);
  return accepted ? std::optional(Elements{object}) : std::nullopt;
}

std::vector<Operand> operands_of(std::initializer_list<Elements> arguments) {
  std::vector<Operand> operands;
  Tensor partner;
  for (const auto& [object] : arguments) {
    operands.push_back(Conversion<Operand>::read(object).value_or(0));
    if (!partner.defined()) partner = operands.back().tensor;
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    const nb::handle object = arguments.begin()[i].object;
    // Operand counts True as an integer, which would make a mask one too.
    const bool joins_mask =
        PyBool_Check(object.ptr()) && (!partner.defined() || partner.dtype() == DType::boolean);
    const bool is_last_chance = i + 1 == operands.size() && !partner.defined();
    if (!is_list_or_tuple(object) && !joins_mask && !is_last_chance) continue;
    operands[i] = tensor_beside(object, partner);
    if (!partner.defined()) partner = operands[i].tensor;
  }
  return operands;
}

Tensor tensor_of(Elements argument) { return operands_of({argument})[0].tensor; }

void assign_result(std::string_view where, const Tensor& destination, const Tensor& result) {
  const auto kind = [](DType dtype) {
    return is_complex(dtype) ? 3 : is_floating(dtype) ? 2 : is_integer(dtype) ? 1 : 0;
  };
  if (kind(result.dtype()) > kind(destination.dtype())) {
    fail<ArgumentError>(where, "a result of {} does not fit a destination of {}", result.dtype(),
                        destination.dtype());
  }
  assign(destination, result);
}

}  // namespace weft::python
