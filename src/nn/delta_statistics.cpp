#include "weft/nn/delta_statistics.h"

#include <algorithm>
#include <span>

#include "weft/autograd.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::nn {
namespace {

constexpr double histogram_edges[] = {0.5, 1.5};
constexpr double regime_edges[] = {0.3, 0.7, 1.3, 1.7};

constexpr std::string_view names[] = {
    "beta_mean",     "beta_std",      "beta_low",        "beta_middle",     "beta_high",
    "near_identity", "interpolating", "near_projection", "near_reflection", "strong_reflection",
    "eigenvalue",    "determinant",   "correction",      "k_cosine"};
constexpr int first_regime_name = 5;

/// The share of beta in each bin.
void append_shares(const Tensor& beta, std::span<const double> edges, std::vector<Tensor>& values) {
  Operand before = 0.0;
  for (const double edge : edges) {
    const Tensor below = mean(cast(beta < edge, DType::f32));
    values.push_back(below - before);
    before = below;
  }
  values.push_back(1.0 - before);
}

}  // namespace

DeltaRegime delta_regime(double beta) {
  return static_cast<DeltaRegime>(std::ranges::upper_bound(regime_edges, beta) - regime_edges);
}

std::string_view to_string(DeltaRegime regime) {
  return names[first_regime_name + static_cast<int>(regime)];
}

DeltaMeasurement::DeltaMeasurement(const Tensor& before, const Tensor& after,
                                   const DeltaTerms& terms, const Tensor& previous_k) {
  const NoGrad no_grad;
  const Tensor beta = contiguous(terms.beta());
  std::vector<Tensor> values = {mean(beta), sqrt(var(beta))};
  append_shares(beta, histogram_edges, values);
  append_shares(beta, regime_edges, values);
  const Tensor change = cast(after, beta.dtype()) - before;
  values.insert(values.end(), {delta_eigenvalue(values.front()),
                               mean(delta_determinant(beta, terms.controls.size(-1) - 1)),
                               mean(sqrt(sum(flatten(square(change), beta.rank()), -1)))});
  if (previous_k.defined()) values.push_back(mean(sum(terms.k() * previous_k, -1)));
  values_ = stack(values);
}

DeltaStatistics DeltaMeasurement::read() const {
  const std::vector<double> v = values_.to_vector<double>();
  return {.beta_mean = v[0],
          .beta_std = v[1],
          .beta_histogram = {v[2], v[3], v[4]},
          .regimes = {v[5], v[6], v[7], v[8], v[9]},
          .eigenvalue = v[10],
          .determinant = v[11],
          .correction = v[12],
          .k_cosine = v.size() == std::size(names) ? std::optional(v.back()) : std::nullopt};
}

std::vector<NamedTensor> DeltaMeasurement::named() const {
  std::vector<NamedTensor> list;
  list.reserve(values_.numel());
  for (int64_t i = 0; i < values_.numel(); ++i) {
    list.push_back({std::string(names[i]), select(values_, 0, i)});
  }
  return list;
}

}  // namespace weft::nn
