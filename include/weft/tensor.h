#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "weft/device.h"
#include "weft/dtype.h"
#include "weft/shape.h"

namespace weft {

class PendingRead;
struct TensorImpl;

/// A strided view of memory on a device. Copying a Tensor copies the handle, not the elements,
/// and `const` protects the handle alone.
class Tensor {
 public:
  /// No tensor: what an optional argument holds when it is left out.
  Tensor() = default;

  /// Contiguous, with arbitrary contents.
  static Tensor empty(const Shape& shape, DType dtype = DType::f32,
                      const Device& device = Device::cpu());
  /// A copy of row-major elements that already have the type `dtype`.
  static Tensor from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType dtype,
                           const Device& device = Device::cpu());
  template <class T>
  static Tensor from(const std::vector<T>& values, const Shape& shape,
                     const Device& device = Device::cpu()) {
    return from_bytes(std::as_bytes(std::span(values)), shape, dtype_of<T>(), device);
  }

  bool defined() const { return impl_ != nullptr; }
  const Shape& shape() const;
  /// In elements; 0 along a broadcast axis, and never negative.
  const Shape& strides() const;
  /// Elements between the start of the memory and the view's first element.
  int64_t offset() const;
  DType dtype() const;
  const Device& device() const;

  int rank() const { return shape().rank(); }
  int64_t size(int axis) const { return shape()[axis]; }
  int64_t stride(int axis) const { return strides()[axis]; }
  int64_t numel() const;
  bool is_contiguous() const;
  bool shares_memory_with(const Tensor& other) const;

  /// Overwrites the view with row-major elements of its own dtype, after all earlier ops.
  void write_bytes(std::span<const std::byte> bytes) const;

  /// Waits for the elements, and returns them row-major, converted to T.
  template <class T = float>
  std::vector<T> to_vector() const {
    std::vector<T> values(numel());
    read_as(dtype_of<T>(), std::as_writable_bytes(std::span(values)));
    return values;
  }
  /// The only element.
  template <class T = float>
  T item() const {
    T value{};
    read_as(dtype_of<T>(), std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  /// Waits, then fills `destination`, which must have exactly the size of the elements as `dtype`.
  void read_as(DType dtype, std::span<std::byte> destination) const;

  // For the library's own use.
  explicit Tensor(std::shared_ptr<TensorImpl> impl) : impl_(std::move(impl)) {}
  TensorImpl& impl() const;

 private:
  std::shared_ptr<TensorImpl> impl_;
};

/// An argument that is either a tensor or a plain number.
struct Operand {
  Operand(Tensor value) : tensor(std::move(value)) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T value) : number(static_cast<double>(value)), is_integer(std::is_integral_v<T>) {
    if constexpr (std::is_integral_v<T>) integer_bits = static_cast<uint64_t>(value);
  }
  template <ComplexNumber T>
  Operand(T value) : number(value.real()), imaginary(value.imag()), is_complex(true) {}

  Tensor tensor;
  double number = 0;
  double imaginary = 0;
  uint64_t integer_bits = 0;  ///< an integer exactly, which `number` is not beyond 2⁵³
  bool is_integer = false;
  bool is_complex = false;
};

/// Brings a tensor's present value to the host without blocking. Later ops do not disturb it.
class Readback {
 public:
  explicit Readback(const Tensor& tensor);

  /// Whether result() would return at once.
  bool ready() const;
  /// Waits if need be, and returns a contiguous CPU tensor.
  Tensor result();

 private:
  std::shared_ptr<PendingRead> pending_;
  Tensor host_;
};

/// "f32 (2, 3) on gpu:0".
std::string describe(const Tensor& tensor);

}  // namespace weft
