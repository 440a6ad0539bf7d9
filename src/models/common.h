// Checks and rules that the architectures share.
#pragma once

#include <cmath>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "io/json.h"
#include "weft/models/transformer.h"
#include "weft/ops/layout.h"

namespace weft {

/// Throws ArgumentError for a size outside 1 to 2²⁸, so that no product of two overflows.
void check_sizes(std::string_view model,
                 std::initializer_list<std::pair<std::string_view, int64_t>> named_sizes);
void check_dropout(std::string_view model, double rate);

/// Keeps the residual stream's variance from growing with the depth.
inline double residual_deviation(double deviation, int64_t layers) {
  return deviation / std::sqrt(2 * static_cast<double>(layers));
}

/// Training never has a cache, so a new model generates without dropout.
inline bool drops_out(const nn::Module& module, const ForwardOptions& pass) {
  return module.is_training() && pass.cache == nullptr;
}

/// The rows of x (B, T, C) that matter once the tokens have attended to each other.
inline Tensor wanted_rows(const Tensor& x, const ForwardOptions& pass) {
  return pass.last_only ? slice(x, 1, x.size(1) - 1, x.size(1)) : x;
}

/// Throws UnsupportedError("[source] 'field' asks for `feature`, which Weft lacks").
[[noreturn]] void refuse_field(const Json& config, std::string_view field,
                               std::string_view feature);

/// Activations by transformers' names.
Activation read_activation(const Json& config, std::string_view field, const char* fallback);
std::string_view activation_name(Activation activation);

}  // namespace weft
