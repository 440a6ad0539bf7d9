#pragma once

namespace weft {

/// An activation that a matrix product can apply as it writes its result.
enum class Activation {
  none,
  relu,
  gelu,       ///< exact, with erf
  gelu_tanh,  ///< GPT-2's approximation
  silu,
};

}  // namespace weft
