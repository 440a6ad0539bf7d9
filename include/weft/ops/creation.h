#pragma once

#include <cstdint>

#include "weft/tensor.h"

namespace weft {

/// The value is a number, or a tensor that broadcasts to the shape.
Tensor full(const Shape& shape, const Operand& value, DType dtype = DType::f32,
            const Device& device = Device::cpu());
Tensor zeros(const Shape& shape, DType dtype = DType::f32, const Device& device = Device::cpu());
Tensor ones(const Shape& shape, DType dtype = DType::f32, const Device& device = Device::cpu());

/// Contiguous, with x's shape, dtype and device.
Tensor full_like(const Tensor& x, const Operand& value);
Tensor zeros_like(const Tensor& x);
Tensor ones_like(const Tensor& x);

/// start, start + step, … up to but not including stop.
Tensor arange(double start, double stop, double step = 1, DType dtype = DType::f32,
              const Device& device = Device::cpu());
/// The indices 0 to count - 1.
Tensor arange(int64_t count, DType dtype = DType::i32, const Device& device = Device::cpu());

}  // namespace weft
