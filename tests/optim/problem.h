#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "support/tensors.h"
#include "weft/nn/layers.h"
#include "weft/ops.h"
#include "weft/optim.h"

namespace weft::test {

/// A regression with a tall matrix, a wide one, a head and biases, the same on every device.
struct Problem : nn::Module {
  explicit Problem(const Device& device, DType dtype = DType::f32)
      : x(random_tensor({6, 3}, 1, device, dtype)),
        y(random_tensor({6, 2}, 2, device, dtype)),
        tall(random_tensor({7, 3}, 3, device, dtype, 0.5F), random_tensor({7}, 4, device, dtype)),
        wide(random_tensor({4, 7}, 5, device, dtype, 0.5F), random_tensor({4}, 6, device, dtype)),
        head(random_tensor({2, 4}, 7, device, dtype)) {
    add_child("tall", tall);
    add_child("wide", wide);
    add_child("head", head);
  }

  Tensor loss(double dropout_rate = 0) const {
    return mse_loss(head(tanh(wide(dropout(tanh(tall(x)), dropout_rate)))), y);
  }

  Tensor x, y;
  nn::Linear tall, wide, head;
};

using MakeOptimizer =
    std::function<std::unique_ptr<optim::Optimizer>(const nn::Module&, const optim::Options&)>;

template <class Rule, class RuleOptions>
MakeOptimizer maker(const RuleOptions& rule) {
  return [=](const nn::Module& module, const optim::Options& options) {
    return std::make_unique<Rule>(module, options, rule);
  };
}

/// tests/python/test_training_parts.py has the same table.
inline std::map<std::string, MakeOptimizer> all_rules() {
  using namespace optim;
  return {
      {"sgd", maker<Sgd>(SgdOptions{})},
      {"momentum", maker<Sgd>(SgdOptions{.momentum = 0.8})},
      {"nesterov", maker<Sgd>(SgdOptions{.momentum = 0.8, .nesterov = true})},
      {"adam", maker<Adam>(AdamOptions{})},
      {"adamw", maker<AdamW>(AdamOptions{.beta1 = 0.8, .beta2 = 0.9, .epsilon = 1e-3})},
      {"muon", maker<Muon>(MuonOptions{})},
      {"muon_original",
       maker<Muon>(MuonOptions{
           .momentum = 0.7, .nesterov = false, .iterations = 3, .scale = MuonScale::original})}};
}

inline optim::Options busy_options(bool mixed_precision = false) {
  return {.learning_rate =
              optim::cosine({.peak = 0.05, .floor = 0.01, .warmup_steps = 2, .total_steps = 6}),
          .weight_decay = 0.1,
          .clip_norm = 1,
          .mixed_precision = mixed_precision,
          .loss_scaling = {.initial = 256, .growth_interval = 2}};
}

}  // namespace weft::test
