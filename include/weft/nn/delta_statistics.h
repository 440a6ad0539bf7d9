// What a delta residual did in one pass.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "weft/nn/delta.h"

namespace weft::nn {

/// By beta: below 0.3, below 0.7, below 1.3, below 1.7, and the rest.
enum class DeltaRegime {
  near_identity,
  interpolating,
  near_projection,
  near_reflection,
  strong_reflection,
};

DeltaRegime delta_regime(double beta);
/// The enumerator's name.
std::string_view to_string(DeltaRegime regime);

/// Means over the tokens.
struct DeltaStatistics {
  double beta_mean = 0;
  double beta_std = 0;
  std::array<double, 3> beta_histogram{};  ///< shares: below 0.5, from there below 1.5, the rest
  std::array<double, 5> regimes{};         ///< shares, in the order of DeltaRegime
  double eigenvalue = 0;                   ///< 1 − beta
  double determinant = 0;                  ///< (1 − beta) to the power d_v
  double correction = 0;                   ///< the Frobenius norm of the state's change
  std::optional<double> k_cosine;          ///< with the previous sublayer's k, if there is one
};

/// DeltaStatistics while they are still on the device.
class DeltaMeasurement {
 public:
  /// From the states before and after an update, and its terms. `previous_k` is optional.
  DeltaMeasurement(const Tensor& before, const Tensor& after, const DeltaTerms& terms,
                   const Tensor& previous_k = {});

  /// Waits for the device.
  DeltaStatistics read() const;
  /// Scalars with the names of the fields, except that the shares are "beta_low", "beta_middle",
  /// "beta_high" and the regimes' names.
  std::vector<NamedTensor> named() const;

 private:
  Tensor values_;  // in the order of DeltaStatistics
};

}  // namespace weft::nn
