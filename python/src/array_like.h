#pragma once

#include "casters.h"

namespace weft::python {

/// An argument that weft.asarray would take: a tensor, an array, a number or nested lists.
struct ArrayLike : Tensor {};

template <>
struct Conversion<ArrayLike> {
  static constexpr auto name = nb::detail::const_name("weft._core.Tensor | numpy.typing.ArrayLike");
  static std::optional<ArrayLike> read(nb::handle object) {
    if (nb::isinstance<Tensor>(object)) return ArrayLike{nb::cast<Tensor>(object)};
    return ArrayLike{
        nb::cast<Tensor>(nb::module_::import_("weft._convert").attr("tensor")(object))};
  }
};

/// The same, except that a number stays one, and so takes the dtype of the tensors beside it.
struct OperandLike : Operand {};

template <>
struct Conversion<OperandLike> {
  static constexpr auto name = Conversion<ArrayLike>::name;
  static std::optional<OperandLike> read(nb::handle object) {
    if (const auto operand = Conversion<Operand>::read(object)) return OperandLike{*operand};
    const std::optional<ArrayLike> array = Conversion<ArrayLike>::read(object);
    return array ? std::optional(OperandLike{Operand(*array)}) : std::nullopt;
  }
};

}  // namespace weft::python
