#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace weft::optim {

/// The learning rate of each step, counted from 0. It is a table, which an optimizer uploads once;
/// steps past its end keep the last rate. Rates are finite and not negative.
class Schedule {
 public:
  static constexpr int64_t max_steps = int64_t{1} << 24;

  /// A constant rate.
  Schedule(double rate);
  /// Any function, called now for the steps 0 to steps - 1.
  Schedule(int64_t steps, const std::function<double(int64_t step)>& rate);

  double operator()(int64_t step) const;
  const std::vector<double>& rates() const { return rates_; }

 private:
  std::vector<double> rates_;
};

/// peak · (step + 1) / (steps + 1) for `steps` steps, and then `peak`.
Schedule warmup(double peak, int64_t steps);

struct CosineOptions {
  double peak = 1e-3;
  double floor = 0;
  int64_t warmup_steps = 0;
  int64_t total_steps = 0;  ///< with the warm-up; if that is longer, the rate never falls
};

/// A warm-up, then half a cosine that reaches the floor at step `total_steps`.
Schedule cosine(const CosineOptions& options);

}  // namespace weft::optim
