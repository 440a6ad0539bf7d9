#include "weft/nn/init.h"

#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "nn/restore.h"
#include "weft/random.h"

namespace weft::nn::init {
namespace {

struct Fans {
  double in, out;
};

Fans fans_of(const Tensor& weight) {
  if (weight.rank() < 2 || weight.numel() == 0) {
    fail<ShapeError>("init", "He and Xavier need a weight (out, in, …) with elements, not {}",
                     weight.shape());
  }
  const auto count = static_cast<double>(weight.numel());
  return {count / static_cast<double>(weight.size(0)), count / static_cast<double>(weight.size(1))};
}

double he_deviation(const Tensor& weight, double slope) {
  return std::sqrt(2 / ((1 + slope * slope) * fans_of(weight).in));
}

double xavier_deviation(const Tensor& weight, double gain) {
  const Fans fans = fans_of(weight);
  return gain * std::sqrt(2 / (fans.in + fans.out));
}

void uniform_of_deviation(const Tensor& weight, double deviation) {
  uniform(weight, -std::numbers::sqrt3 * deviation, std::numbers::sqrt3 * deviation);
}

}  // namespace

void constant(const Tensor& weight, double value) { overwrite(weight, value); }

void normal(const Tensor& weight, double mean, double deviation) {
  overwrite(weight, weft::normal(weight.shape(), mean, deviation, weight.dtype(), weight.device()));
}

void uniform(const Tensor& weight, double low, double high) {
  overwrite(weight, weft::uniform(weight.shape(), low, high, weight.dtype(), weight.device()));
}

void he_normal(const Tensor& weight, double slope) {
  normal(weight, 0, he_deviation(weight, slope));
}

void he_uniform(const Tensor& weight, double slope) {
  uniform_of_deviation(weight, he_deviation(weight, slope));
}

void xavier_normal(const Tensor& weight, double gain) {
  normal(weight, 0, xavier_deviation(weight, gain));
}

void xavier_uniform(const Tensor& weight, double gain) {
  uniform_of_deviation(weight, xavier_deviation(weight, gain));
}

}  // namespace weft::nn::init
