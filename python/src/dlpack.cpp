// Sharing CPU memory with other libraries.
#include <nanobind/ndarray.h>

#include <algorithm>

#include "binding.h"
#include "core/storage.h"
#include "core/view.h"
#include "weft/autograd.h"

namespace weft::python {
namespace {

using ForeignArray = nb::ndarray<nb::device::cpu>;

constexpr nb::dlpack::dtype dlpack_type(uint8_t code, uint8_t bits) { return {code, bits, 1}; }

// The codes are DLPack's DLDataTypeCode.
constexpr std::pair<DType, nb::dlpack::dtype> dlpack_types[] = {
    {DType::i8, dlpack_type(0, 8)},       {DType::i16, dlpack_type(0, 16)},
    {DType::i32, dlpack_type(0, 32)},     {DType::i64, dlpack_type(0, 64)},
    {DType::u8, dlpack_type(1, 8)},       {DType::u16, dlpack_type(1, 16)},
    {DType::u32, dlpack_type(1, 32)},     {DType::u64, dlpack_type(1, 64)},
    {DType::f16, dlpack_type(2, 16)},     {DType::f32, dlpack_type(2, 32)},
    {DType::f64, dlpack_type(2, 64)},     {DType::bf16, dlpack_type(4, 16)},
    {DType::boolean, dlpack_type(6, 8)},  {DType::f8_e4m3, dlpack_type(10, 8)},
    {DType::f8_e5m2, dlpack_type(12, 8)}, {DType::c64, dlpack_type(5, 64)},
    {DType::c128, dlpack_type(5, 128)},
};

nb::dlpack::dtype to_dlpack(DType dtype) {
  for (const auto& [ours, theirs] : dlpack_types) {
    if (ours == dtype) return theirs;
  }
  throw nb::buffer_error(message("[dlpack] DLPack has no {}", dtype).c_str());
}

DType from_dlpack(nb::dlpack::dtype dtype) {
  for (const auto& [ours, theirs] : dlpack_types) {
    if (theirs == dtype) return ours;
  }
  fail<UnsupportedError>("dlpack", "Weft has no dtype for DLPack's code {} with {} bits",
                         dtype.code, dtype.bits);
}

nb::object lend_memory(const Tensor& tensor) {
  if (!tensor.device().is_cpu()) {
    throw nb::buffer_error(
        message("[dlpack] only CPU memory can be shared, not {}", describe(tensor)).c_str());
  }
  const nb::dlpack::dtype dtype = to_dlpack(tensor.dtype());
  const std::vector<size_t> sizes(tensor.shape().begin(), tensor.shape().end());
  // A view of its own, because an optimizer may point this handle at other memory.
  const nb::object owner = nb::cast(detach(tensor));
  return nb::cast(nb::ndarray<nb::array_api>(host_pointer(tensor), sizes.size(), sizes.data(),
                                             owner, tensor.strides().begin(), dtype,
                                             nb::device::cpu::value));
}

MaybeTensor borrow_memory(nb::handle source) {
  ForeignArray array;
  if (!nb::try_cast(source, array, false)) return std::nullopt;
  const DType dtype = from_dlpack(array.dtype());
  const Shape shape(std::span(array.shape_ptr(), array.ndim()));
  if (shape.numel() == 0) return Tensor::empty(shape, dtype);
  Shape strides(std::span(array.stride_ptr(), array.ndim()));
  int64_t extent = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) strides[axis] = std::max<int64_t>(strides[axis], 0);
    if (strides[axis] < 0) return std::nullopt;
    extent += (shape[axis] - 1) * strides[axis];
  }
  if (reinterpret_cast<uintptr_t>(array.data()) % byte_size(real_dtype(dtype)) != 0)
    return std::nullopt;
  const Tensor memory = borrow_host_memory(static_cast<std::byte*>(array.data()), {extent}, dtype,
                                           std::make_shared<ForeignArray>(array));
  return view::strided(memory, shape, strides, 0);
}

const Family dlpack_family("dlpack", [](nb::module_& module) {
  module.def("lend", lend_memory, nb::sig("def lend(tensor: weft._core.Tensor, /) -> typing.Any"),
             "An object with __dlpack__ and the buffer protocol.");
  module.def("borrow", borrow_memory,
             "None unless the memory is the CPU's, writable, aligned and of strides from 0 up.");
});

}  // namespace
}  // namespace weft::python
