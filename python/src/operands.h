// The arguments of elementwise functions: tensors, arrays, lists and numbers.
#pragma once

#include "binding.h"

namespace weft::python {

/// An argument that waits for the others, since they decide what a list or a number becomes.
struct Elements {
  nb::handle object;
};

template <>
struct Conversion<Elements> {
  static constexpr auto name = nb::detail::const_name(
      "weft._core.Tensor | weft._dtype.HostValue | collections.abc.Sequence[typing.Any]");
  static std::optional<Elements> read(nb::handle object);
};

/// At least one is a tensor. A list goes to the device of a tensor beside it.
std::vector<Operand> operands_of(std::initializer_list<Elements> arguments);
Tensor tensor_of(Elements argument);

/// Assigns, unless that would drop a fraction or an imaginary part.
void assign_result(std::string_view where, const Tensor& destination, const Tensor& result);

}  // namespace weft::python
