#pragma once

namespace weft {

/// How the values that meet at one place combine.
enum class Combine {
  replace,  ///< the last one wins
  sum,
  prod,
  mean,  ///< integers round down
  max,   ///< NaN wins
  min,
};

}  // namespace weft
