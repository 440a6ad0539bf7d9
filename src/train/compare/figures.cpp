// Means and spreads over a variant's finished runs.
#include <algorithm>
#include <cmath>
#include <functional>

#include "weft/train/compare.h"

namespace weft {
namespace {

using RunFigure = std::function<std::optional<double>(const ComparedRun&)>;

bool is_finished(const ComparedRun& run) { return run.status == ComparedRun::Status::finished; }

std::optional<Spread> spread_over(const std::vector<ComparedRun>& runs, const RunFigure& figure) {
  std::vector<double> values;
  for (const ComparedRun& run : runs) {
    if (const auto value = is_finished(run) ? figure(run) : std::nullopt) values.push_back(*value);
  }
  if (values.empty()) return std::nullopt;
  const auto count = static_cast<double>(values.size());
  double sum = 0, squares = 0;
  for (const double value : values) sum += value;
  const double mean = sum / count;
  if (values.size() == 1) return Spread{mean};
  for (const double value : values) squares += (value - mean) * (value - mean);
  return Spread{mean, std::sqrt(squares / (count - 1))};
}

}  // namespace

int64_t ComparedVariant::finished_runs() const { return std::ranges::count_if(runs, is_finished); }

std::optional<Spread> ComparedVariant::best_val_loss() const {
  return spread_over(runs, [](const ComparedRun& run) {
    return std::ranges::min(run.evaluations, {}, &ComparedRun::Evaluation::loss).loss;
  });
}

std::optional<Spread> ComparedVariant::val_loss() const {
  return spread_over(runs, [](const ComparedRun& run) { return run.evaluations.back().loss; });
}

std::optional<Spread> ComparedVariant::tokens_per_second() const {
  return spread_over(runs, [](const ComparedRun& run) {
    return run.tokens_per_second > 0 ? std::optional(run.tokens_per_second) : std::nullopt;
  });
}

std::optional<Spread> ComparedVariant::peak_bytes() const {
  return spread_over(runs,
                     [](const ComparedRun& run) { return static_cast<double>(run.peak_bytes); });
}

std::vector<ComparedVariant::CurvePoint> ComparedVariant::curve() const {
  const ComparedRun* shortest = nullptr;
  for (const ComparedRun& run : runs) {
    if (!is_finished(run)) continue;
    if (shortest == nullptr || run.evaluations.size() < shortest->evaluations.size()) {
      shortest = &run;
    }
  }
  std::vector<CurvePoint> points;
  for (size_t i = 0; shortest != nullptr && i < shortest->evaluations.size(); ++i) {
    const auto loss = [i](const ComparedRun& run) { return run.evaluations[i].loss; };
    points.push_back({shortest->evaluations[i].step, *spread_over(runs, loss)});
  }
  return points;
}

}  // namespace weft
