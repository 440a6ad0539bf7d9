#include "weft/optim/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "optim/checks.h"

namespace weft::optim {
namespace {

void check_steps(int64_t steps, int64_t least, int64_t most) {
  if (steps < least || steps > most) {
    fail<ArgumentError>("schedule", "the count of steps must be from {} to {}, but is {}", least,
                        most, steps);
  }
}

}  // namespace

Schedule::Schedule(double rate) : Schedule(1, [=](int64_t) { return rate; }) {}

Schedule::Schedule(int64_t steps, const std::function<double(int64_t step)>& rate) {
  check_steps(steps, 1, max_steps);
  if (!rate) fail<ArgumentError>("schedule", "the function is empty");
  rates_.resize(steps);
  for (int64_t step = 0; step < steps; ++step) {
    rates_[step] = rate(step);
    check_not_negative("schedule", "a learning rate", rates_[step]);
  }
}

double Schedule::operator()(int64_t step) const {
  return rates_[std::clamp<int64_t>(step, 0, std::ssize(rates_) - 1)];
}

Schedule warmup(double peak, int64_t steps) {
  return cosine({.peak = peak, .warmup_steps = steps});
}

Schedule cosine(const CosineOptions& options) {
  const int64_t rise = options.warmup_steps;
  check_steps(rise, 0, Schedule::max_steps - 1);
  check_steps(options.total_steps, 0, Schedule::max_steps - 1);
  const int64_t fall = std::max<int64_t>(options.total_steps - rise, 0);
  const auto rate = [&](int64_t step) {
    if (step <= rise) {
      return options.peak * (static_cast<double>(step + 1) / static_cast<double>(rise + 1));
    }
    const double progress = static_cast<double>(step - rise) / static_cast<double>(fall);
    return std::lerp(options.floor, options.peak, (1 + std::cos(std::numbers::pi * progress)) / 2);
  };
  return {rise + fall + 1, rate};
}

}  // namespace weft::optim
