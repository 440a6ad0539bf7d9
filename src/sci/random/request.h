// What every sampler does with its arguments.
#pragma once

#include <cmath>

#include "sci/random/kernels.h"
#include "weft/sci/random.h"

namespace weft::random {

/// The values that a parameter may have.
struct Domain {
  double low, high;
  std::string_view text;
};
constexpr double largest_real = 1.7976931348623157e308;
constexpr Domain any_real = {-largest_real, largest_real, "finite"};
constexpr Domain zero_or_more = {0, largest_real, "finite and at least 0"};
constexpr Domain above_zero = {5e-324, largest_real, "finite and above 0"};
constexpr Domain probability = {0, 1, "from 0 to 1"};

/// One call of a sampler, with the defaults of its Draw filled in.
class Request {
 public:
  /// `batch` is the shape of the parameters that are not listed whole, but as `others`.
  Request(std::string_view op, const Draw& draw, std::initializer_list<Operand> parameters,
          const Shape& batch = {}, std::initializer_list<Tensor> others = {});

  const Device& device() const { return device_; }
  const Shape& size() const { return size_; }
  /// The size, then more axes.
  Shape size_with(std::initializer_list<int64_t> axes) const;
  const Engine& engine() const { return engine_; }

  DType real_dtype() const;
  /// f32 or f64: what real results are computed in.
  DType working_dtype() const;
  /// For results up to `largest`.
  DType whole_dtype(double largest) const;

  /// Whether the values of this parameter are to be checked.
  bool checks(const Operand& parameter) const;
  /// Returns the largest value, or 0 if it is unchecked.
  double check(std::string_view name, const Operand& parameter, const Domain& domain) const;
  /// A tensor goes to the device, in the working dtype. Differentiable.
  Operand real(const Operand& parameter) const;
  /// Integers go to where the kernel runs.
  Operand whole(std::string_view name, const Operand& parameter) const;

  /// Draws, for parameters that broadcast to `shape`.
  Tensor sample(Law law, const Shape& shape, DType dtype, const Operand& a = 0,
                const Operand& b = 0, const Tensor& tree = {}) const;
  /// offset + scale · a standard uniform or normal draw, or another law's, in the real dtype.
  Tensor scaled(Law law, const Shape& shape, const Operand& offset, const Operand& scale,
                const Operand& a = 0) const;

  std::string_view op;

 private:
  Device kernel_device() const { return engine_.counter() ? device_ : Device::cpu(); }

  Draw draw_;
  Device device_;
  Engine engine_;
  Shape size_;
  bool prefers_f64_ = false;
};

}  // namespace weft::random
