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

}  // namespace weft::python
