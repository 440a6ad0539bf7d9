#pragma once

#include "weft/error.h"

namespace weft {

/// A matrix is singular, not positive definite or not finite, or an iteration did not converge.
class LinAlgError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace weft
