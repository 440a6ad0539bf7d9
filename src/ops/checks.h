// Argument checks that several ops share.
#pragma once

#include <string_view>

#include "core/fail.h"
#include "weft/tensor.h"

namespace weft::ops {

/// Passes if `other` is undefined.
void check_device(std::string_view op, const Tensor& first, const Tensor& other);
void check_floating(std::string_view op, std::string_view name, const Tensor& x);
/// Checks that x is floating, or whole rows of a quantized type.
void check_weight(std::string_view op, std::string_view name, const Tensor& x);
void check_not_quantized(std::string_view op, DType dtype);
/// Checks that an argument, if given, is floating, has this shape and is on `first`'s device.
void check_optional(std::string_view op, std::string_view name, const Tensor& x, const Shape& shape,
                    const Tensor& first);
/// The axis counted from the front of a shape.
int checked_axis(std::string_view op, const Shape& shape, int64_t axis);
/// Whether `from` broadcasts to exactly `to`.
bool broadcasts_to(const Shape& from, const Shape& to);

/// Checks that an op may write `source`, which may be undefined, into `destination` in place.
void check_writable(std::string_view op, const Tensor& destination, const Tensor& source);

enum class NegativeIndices { refused, ignored };

/// Integer indices as a contiguous i32 vector on `device`. Throws IndexError at one that reaches
/// `limit`, wherever the host can tell without waiting for a GPU.
Tensor checked_indices(std::string_view op, const Tensor& indices, int64_t limit,
                       const Device& device, NegativeIndices negatives);

}  // namespace weft::ops
