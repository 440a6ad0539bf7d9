#include <complex>
#include <map>

#include "binding.h"

namespace weft::python {
namespace {

// Holding them keeps a GPU's kernels and its seed while it has no tensors. The GIL guards the map.
std::map<std::string, Device>& named_devices() {
  static auto* const devices = new std::map<std::string, Device>;
  return *devices;
}

nb::object dtype_class() { return nb::module_::import_("weft._dtype").attr("DType"); }

bool is_numpy(nb::handle object, const char* type) {
  return nb::isinstance(object, nb::module_::import_("numpy").attr(type));
}

Operand integer_operand(nb::handle integer) {
  if (int64_t value = 0; nb::try_cast(integer, value)) return value;
  if (uint64_t value = 0; nb::try_cast(integer, value)) return value;
  // Past 64 bits it can only be meant for a floating tensor, where rounding is expected.
  const double number = PyLong_AsDouble(integer.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

}  // namespace

std::optional<DType> Conversion<DType>::read(nb::handle object) {
  return parse_dtype(nb::cast<std::string>(dtype_class()(object)));
}

nb::object Conversion<DType>::write(DType dtype) { return dtype_class()(to_string(dtype)); }

std::optional<Device> Conversion<Device>::read(nb::handle object) {
  std::string name;
  if (!nb::try_cast(object, name)) return std::nullopt;
  auto& devices = named_devices();
  if (const auto found = devices.find(name); found != devices.end()) return found->second;
  const Device device = [&] {
    const WithoutGil released;
    return Device::open(name);
  }();
  devices.emplace(device.info().id, device);
  return devices.emplace(name, device).first->second;
}

nb::object Conversion<Device>::write(const Device& device) { return nb::cast(device.info().id); }

void release_devices() {
  const auto devices = std::exchange(named_devices(), {});
  const WithoutGil released;
  for (const auto& [name, device] : devices) device.synchronize();
}

std::optional<Shape> Conversion<Shape>::read(nb::handle object) {
  if (std::vector<int64_t> sizes; nb::try_cast(object, sizes)) return Shape(sizes);
  if (int64_t size = 0; nb::try_cast(object, size)) return Shape{size};
  return std::nullopt;
}

nb::object Conversion<Shape>::write(const Shape& shape) {
  nb::list sizes;
  for (const int64_t size : shape) sizes.append(size);
  return nb::tuple(sizes);
}

std::optional<Size2d> Conversion<Size2d>::read(nb::handle object) {
  const std::optional<Shape> sizes = Conversion<Shape>::read(object);
  if (!sizes || sizes->rank() < 1 || sizes->rank() > 2) return std::nullopt;
  return Size2d((*sizes)[0], (*sizes)[-1]);
}

std::optional<Operand> Conversion<Operand>::read(nb::handle object) {
  if (nb::isinstance<Tensor>(object)) return nb::cast<Tensor>(object);
  if (PyFloat_Check(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (PyLong_Check(object.ptr())) return integer_operand(object);
  if (PyComplex_Check(object.ptr())) {
    return std::complex(PyComplex_RealAsDouble(object.ptr()), PyComplex_ImagAsDouble(object.ptr()));
  }
  if (is_numpy(object, "generic")) {
    const nb::object item = object.attr("item")();
    return is_numpy(item, "generic") ? std::nullopt : read(item);  // a long double stays itself
  }
  if (!is_numpy(object, "ndarray")) return std::nullopt;
  return nb::cast<Tensor>(nb::module_::import_("weft._convert").attr("tensor")(object));
}

}  // namespace weft::python
