#include "weft/optim/rules.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/backend.h"
#include "optim/checks.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"

namespace weft::optim {
namespace {

using Names = std::vector<std::string>;

// The *_moments functions check a rule's options too, since they run before any parameter moves.

auto sgd_moments(const SgdOptions& rule) {
  check_fraction("Sgd", "momentum", rule.momentum);
  if (rule.nesterov && rule.momentum == 0) fail<ArgumentError>("Sgd", "nesterov needs momentum");
  return [=](const nn::NamedTensor&) { return rule.momentum > 0 ? Names{"momentum"} : Names(); };
}

auto adam_moments(std::string_view where, const AdamOptions& rule) {
  check_fraction(where, "beta1", rule.beta1);
  check_fraction(where, "beta2", rule.beta2);
  check_not_negative(where, "epsilon", rule.epsilon);
  if (static_cast<float>(rule.epsilon) == 0) fail<ArgumentError>(where, "epsilon must be above 0");
  return [](const nn::NamedTensor&) { return Names{"first_moment", "second_moment"}; };
}

void run_adamw(const Block& block, const Tensor& gradients, const StepValues& values,
               const AdamOptions& rule, double weight_decay) {
  backend_of(gradients).adamw({.parameters = block.parameters,
                               .gradients = gradients,
                               .first_moment = block.moments[0],
                               .second_moment = block.moments[1],
                               .step = values.packed,
                               .beta1 = rule.beta1,
                               .beta2 = rule.beta2,
                               .epsilon = rule.epsilon,
                               .weight_decay = weight_decay,
                               .half_copy = block.half_copy});
}

bool is_named_as_hidden(const nn::NamedTensor& parameter) {
  return std::ranges::none_of(std::array{"wte", "wpe", "embed", "head"}, [&](const char* word) {
    return parameter.name.find(word) != std::string::npos;
  });
}

auto muon_moments(const MuonOptions& rule) {
  check_fraction("Muon", "momentum", rule.momentum);
  if (rule.iterations < 1 || rule.iterations > 99) {
    fail<ArgumentError>("Muon", "iterations must be from 1 to 99, but is {}", rule.iterations);
  }
  return [others = adam_moments("Muon", rule.adamw),
          is_hidden = rule.is_hidden ? rule.is_hidden : ParameterFilter(is_named_as_hidden)](
             const nn::NamedTensor& parameter) {
    const bool is_matrix = parameter.tensor.rank() >= 2;
    return is_matrix && is_hidden(parameter) ? Names{"momentum"} : others(parameter);
  };
}

bool holds_hidden_matrices(const Block& block) { return block.moments.size() == 1; }

/// Drives the singular values towards 1 by Jordan et al.'s quintic, with products in `dtype`.
Tensor orthogonalize(const Tensor& matrix, int iterations, DType dtype) {
  constexpr double a = 3.4445, b = -4.7750, c = 2.0315;
  const bool is_tall = matrix.size(0) > matrix.size(1);  // the Gram matrix takes the short side
  Tensor x = cast(matrix / maximum(sqrt(sum(square(matrix))), 1e-7), dtype);
  for (int i = 0; i < iterations; ++i) {
    const Tensor gram = is_tall ? matmul(transpose(x), x) : matmul(x, transpose(x));
    const Tensor polynomial = multiply_add(matmul(gram, gram), c, gram * b);
    x = multiply_add(x, a, is_tall ? matmul(x, polynomial) : matmul(polynomial, x));
  }
  return cast(x, matrix.dtype());
}

double muon_gain(MuonScale scale, const Tensor& matrix) {
  const auto rows = static_cast<double>(matrix.size(0));
  const auto columns = static_cast<double>(matrix.size(1));
  if (scale == MuonScale::original) return std::sqrt(std::max(1.0, rows / columns));
  return 0.2 * std::sqrt(std::max(rows, columns));
}

}  // namespace

Sgd::Sgd(const Parameters& parameters, const Options& options, const SgdOptions& rule)
    : Optimizer(parameters, options, sgd_moments(rule)), rule_(rule) {}

void Sgd::update(const Block& block, const StepValues& values) {
  Tensor direction = block.gradients * values.gradient_factor;
  if (block.weight_decay > 0) {
    direction = multiply_add(block.parameters, block.weight_decay, direction);
  }
  if (rule_.momentum > 0) {
    const Tensor& velocity = block.moments[0];
    values.commit(velocity, multiply_add(velocity, rule_.momentum, direction));
    direction = rule_.nesterov ? multiply_add(velocity, rule_.momentum, direction) : velocity;
  }
  values.commit(block.parameters, multiply_add(direction, -values.learning_rate, block.parameters));
}

Adam::Adam(const Parameters& parameters, const Options& options, const AdamOptions& rule)
    : Optimizer(parameters, options, adam_moments("Adam", rule)), rule_(rule) {}

void Adam::update(const Block& block, const StepValues& values) {
  Tensor gradients = block.gradients;
  if (block.weight_decay > 0) {
    // The kernel applies the factor to the sum, but the decay is neither scaled nor clipped.
    gradients =
        multiply_add(block.parameters, block.weight_decay / values.gradient_factor, gradients);
  }
  run_adamw(block, gradients, values, rule_, 0);
}

AdamW::AdamW(const Parameters& parameters, const Options& options, const AdamOptions& rule)
    : Optimizer(parameters, options, adam_moments("AdamW", rule)), rule_(rule) {}

void AdamW::update(const Block& block, const StepValues& values) {
  run_adamw(block, block.gradients, values, rule_, block.weight_decay);
}

Muon::Muon(const Parameters& parameters, const Options& options, const MuonOptions& rule)
    : Optimizer(parameters, options, muon_moments(rule)), rule_(rule) {}

bool Muon::writes_half_copy(const Block& block) const { return !holds_hidden_matrices(block); }

void Muon::update(const Block& block, const StepValues& values) {
  if (!holds_hidden_matrices(block)) {
    run_adamw(block, block.gradients, values, rule_.adamw, block.weight_decay);
    return;
  }
  const DType dtype = is_mixed_precision() ? DType::f16 : block.parameters.dtype();
  const Tensor gradient_share = values.gradient_factor * (1 - rule_.momentum);
  const Tensor kept = multiply_add(values.learning_rate, -block.weight_decay, 1);
  for (const Block::Member& member : block.members) {
    const auto matrix_in = [&](const Tensor& buffer) { return flatten(member.view_of(buffer), 1); };
    const Tensor weight = matrix_in(block.parameters);
    const Tensor velocity = matrix_in(block.moments[0]);
    const Tensor fresh = matrix_in(block.gradients) * gradient_share;
    values.commit(velocity, multiply_add(velocity, rule_.momentum, fresh));
    const Tensor direction =
        orthogonalize(rule_.nesterov ? multiply_add(velocity, rule_.momentum, fresh) : velocity,
                      rule_.iterations, dtype);
    const Tensor rate = values.learning_rate * -muon_gain(rule_.scale, weight);
    values.commit(weight, multiply_add(direction, rate, weight * kept));
  }
}

}  // namespace weft::optim
