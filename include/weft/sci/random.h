// Draws from distributions, with NumPy's parameters. A parameter is a number or a tensor, and they
// broadcast. One outside its domain is an ArgumentError.
#pragma once

#include <optional>

#include "weft/sci/engine.h"

namespace weft::random {

struct Draw {
  /// How many draws; the parameters must broadcast to it. By default their own shape.
  std::optional<Shape> size;
  /// By default f32, or on the CPU f64 from an f64 parameter or a host engine. For whole numbers
  /// i32, or i64 where they need it.
  std::optional<DType> dtype;
  /// By default that of a parameter on a GPU, else the engine's. Parameters are moved there.
  std::optional<Device> device;
  /// By default Philox, from default_generator(device).
  std::optional<Engine> engine;
  /// Checking a parameter that is on a GPU waits for it. Unchecked bad ones give arbitrary draws.
  bool checks_tensors = true;
};

/// The engine's own output: u32, or u64 from a host engine.
Tensor bits(const Draw& draw = {});

// These are differentiable in low, high, location and scale.
/// From [low, high), rounded to the dtype.
Tensor uniform(const Operand& low, const Operand& high, const Draw& draw = {});
Tensor normal(const Operand& location, const Operand& scale, const Draw& draw = {});
Tensor exponential(const Operand& scale, const Draw& draw = {});
Tensor laplace(const Operand& location, const Operand& scale, const Draw& draw = {});
Tensor gamma(const Operand& shape, const Operand& scale, const Draw& draw = {});

Tensor beta(const Operand& a, const Operand& b, const Draw& draw = {});
Tensor chisquare(const Operand& freedom, const Draw& draw = {});
Tensor standard_t(const Operand& freedom, const Draw& draw = {});
Tensor f(const Operand& numerator_freedom, const Operand& denominator_freedom,
         const Draw& draw = {});

/// From low up to high, which `endpoint` includes, all exactly as likely.
Tensor integers(const Operand& low, const Operand& high, const Draw& draw = {},
                bool endpoint = false);
/// Boolean by default.
Tensor bernoulli(const Operand& p, const Draw& draw = {});
Tensor poisson(const Operand& rate, const Draw& draw = {});
Tensor binomial(const Operand& trials, const Operand& p, const Draw& draw = {});

// A draw of these is a vector or a matrix, whose axes follow those of `size`.
/// Counts for probabilities (…, k). The last category gets what the others leave of 1.
Tensor multinomial(const Operand& trials, const Tensor& probabilities, const Draw& draw = {});
/// `count` i32 indices into weights (…, k), which need not add up to 1.
Tensor categorical(const Tensor& weights, int64_t count, bool replace = true,
                   const Draw& draw = {});
/// alpha is (…, k).
Tensor dirichlet(const Tensor& alpha, const Draw& draw = {});
/// mean (…, k), and a positive semidefinite covariance (…, k, k). Differentiable in both.
Tensor multivariate_normal(const Tensor& mean, const Tensor& covariance, const Draw& draw = {});
/// freedom > k - 1, and a positive semidefinite scale (…, k, k), in which it is differentiable.
Tensor wishart(const Operand& freedom, const Tensor& scale, const Draw& draw = {});
/// The indices 0 to count - 1 in a random order.
Tensor permutation(int64_t count, const Draw& draw = {});

/// A copy of x with one axis in a random order. Of `draw` it reads the engine alone.
Tensor permutation(const Tensor& x, int axis = 0, const Draw& draw = {});
/// The same in place.
void shuffle(const Tensor& x, int axis = 0, const Draw& draw = {});

/// Indices below `population`, of the shape `size`. Optional probabilities add up to 1.
Tensor choice(int64_t population, bool replace = true, const Tensor& probabilities = {},
              const Draw& draw = {});

}  // namespace weft::random
