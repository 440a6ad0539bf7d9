// How Python's values become Weft's small argument types, and back.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include "weft/ops/conv.h"
#include "weft/ops/reduce.h"
#include "weft/tensor.h"

namespace weft::python {

namespace nb = nanobind;

/// A type's name in the stubs, and `read`, which gives nothing for an object of the wrong type.
template <class T>
struct Conversion;

template <>
struct Conversion<DType> {
  static constexpr auto name = nb::detail::io_name("weft._dtype.DTypeLike", "weft._dtype.DType");
  static std::optional<DType> read(nb::handle object);
  static nb::object write(DType dtype);
};

template <>
struct Conversion<Device> {
  static constexpr auto name = nb::detail::const_name("str");
  static std::optional<Device> read(nb::handle object);
  static nb::object write(const Device& device);
};

template <>
struct Conversion<Shape> {
  static constexpr auto name =
      nb::detail::io_name("int | collections.abc.Sequence[int]", "tuple[int, ...]");
  static std::optional<Shape> read(nb::handle object);
  static nb::object write(const Shape& shape);
};

template <>
struct Conversion<Size2d> {
  static constexpr auto name = nb::detail::const_name("int | tuple[int, int]");
  static std::optional<Size2d> read(nb::handle object);
};

template <>
struct Conversion<Operand> {
  static constexpr auto name = nb::detail::const_name("weft._core.Tensor | weft._dtype.HostValue");
  static std::optional<Operand> read(nb::handle object);
};

template <class T>
concept Converted = requires { Conversion<T>::name; };

/// Waits for the GPUs that names have opened, and lets them close with their last tensors.
void release_devices();

}  // namespace weft::python

// Unlike nanobind's own casters these may throw, so that "gpu:9" is a DeviceError with its cause.
// Of containers, only std::optional may therefore hold their types.
namespace nanobind::detail {

template <class T>
struct converting_caster {
  using Value = T;
  template <class>
  using Cast = T&;
  static constexpr auto Name = weft::python::Conversion<T>::name;

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) {
    value = weft::python::Conversion<T>::read(source);
    return value.has_value();
  }
  static handle from_cpp(const T& source, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return weft::python::Conversion<T>::write(source).release();
  }
  explicit operator T&() { return *value; }

  std::optional<T> value;
};

template <weft::python::Converted T>
struct type_caster<T> : converting_caster<T> {};
template <>  // nanobind has a caster for enums too
struct type_caster<weft::DType> : converting_caster<weft::DType> {};

template <weft::python::Converted T>
struct type_caster<std::optional<T>> {
  NB_TYPE_CASTER(std::optional<T>, optional_name(weft::python::Conversion<T>::name))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) {
    if (source.is_none()) return true;
    value = weft::python::Conversion<T>::read(source);
    return value.has_value();
  }
};

}  // namespace nanobind::detail
