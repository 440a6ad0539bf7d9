// Initialisers overwrite a floating tensor in place, with draws from its device's default
// generator. For a weight (out, in, kernel…), fan_in is in × kernel and fan_out is out × kernel.
#pragma once

#include "weft/tensor.h"

namespace weft::nn::init {

void constant(const Tensor& weight, double value);
void normal(const Tensor& weight, double mean = 0, double deviation = 1);
void uniform(const Tensor& weight, double low = 0, double high = 1);

/// A variance of 2 / ((1 + slope²) · fan_in), for a ReLU, or a leaky one of that slope.
void he_normal(const Tensor& weight, double slope = 0);
void he_uniform(const Tensor& weight, double slope = 0);

/// A variance of gain² · 2 / (fan_in + fan_out).
void xavier_normal(const Tensor& weight, double gain = 1);
void xavier_uniform(const Tensor& weight, double gain = 1);

}  // namespace weft::nn::init
