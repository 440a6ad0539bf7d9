// The order in which an einsum multiplies its operands.
#include <algorithm>
#include <bit>
#include <tuple>

#include "core/fail.h"
#include "ops/contraction.h"

namespace weft {
namespace ops {
namespace {

constexpr size_t most_automatic_optimal = 8;
constexpr size_t most_optimal = 14;  // the search takes 3ⁿ steps

/// Dynamic programming over the subsets of the operands.
class OptimalSearch {
 public:
  explicit OptimalSearch(const Contraction& contraction)
      : groups_(size_t{1} << contraction.inputs.size()) {
    const auto all = static_cast<uint32_t>(groups_.size() - 1);
    std::vector<LabelSet> within(groups_.size());
    for (uint32_t set = 1; set <= all; ++set) {
      within[set] = within[set & (set - 1)] | contraction.input_sets[std::countr_zero(set)];
    }
    const LabelSet output = Contraction::set_of(contraction.output);
    for (uint32_t set = 1; set <= all; ++set) {
      Group& group = groups_[set];
      group.labels = within[set] & (within[all ^ set] | output);
      if (std::has_single_bit(set)) pending_.push_back(set);
      for (uint32_t part = (set - 1) & set; part > (set ^ part); part = (part - 1) & set) {
        const Group& a = groups_[part];
        const Group& b = groups_[set ^ part];
        const double cost = a.cost + b.cost + contraction.volume(a.labels | b.labels);
        if (group.part == 0 || cost < group.cost) group = {group.labels, cost, part};
      }
    }
    add_steps(all);
  }

  const ContractionPath& path() const { return path_; }

 private:
  /// The best way to multiply a subset.
  struct Group {
    LabelSet labels = 0;  // of its product
    double cost = 0;
    uint32_t part = 0;  // one side of the last step
  };

  void add_steps(uint32_t set) {
    const uint32_t part = groups_[set].part;
    if (part == 0) return;
    add_steps(set ^ part);
    add_steps(part);
    std::vector<int> step;
    for (size_t i = 0; i < pending_.size(); ++i) {
      if ((pending_[i] & set) != 0) step.push_back(static_cast<int>(i));
    }
    remove_step(pending_, step);
    pending_.push_back(set);
    path_.push_back(step);
  }

  std::vector<Group> groups_;
  std::vector<uint32_t> pending_;
  ContractionPath path_;
};

ContractionPath greedy_path(const Contraction& contraction) {
  std::vector<LabelSet> pending = contraction.input_sets;
  ContractionPath path;
  while (pending.size() > 1) {
    // The labels that occur at least once, twice and three times, counting the output.
    LabelSet once = Contraction::set_of(contraction.output);
    LabelSet twice = 0;
    LabelSet thrice = 0;
    std::vector<double> volumes;
    for (const LabelSet labels : pending) {
      thrice |= twice & labels;
      twice |= once & labels;
      once |= labels;
      volumes.push_back(contraction.volume(labels));
    }
    // Outer products come last. Then the least growth wins, and then the least work.
    std::tuple<bool, double, double> best;
    std::vector<int> step;
    LabelSet product = 0;
    for (int i = 0; i < std::ssize(pending); ++i) {
      for (int j = i + 1; j < std::ssize(pending); ++j) {
        const LabelSet shared = pending[i] & pending[j];
        const LabelSet kept = (shared & thrice) | ((pending[i] ^ pending[j]) & twice);
        const std::tuple merit(shared == 0, contraction.volume(kept) - volumes[i] - volumes[j],
                               contraction.volume(shared | kept));
        if (!step.empty() && !(merit < best)) continue;
        best = merit;
        step = {i, j};
        product = kept;
      }
    }
    remove_step(pending, step);
    pending.push_back(product);
    path.push_back(step);
  }
  return path;
}

ContractionPath path_in_order(int operands) {
  ContractionPath path = {{0, 1}};
  for (int last = operands - 2; last > 0; --last) path.push_back({last, 0});
  return path;
}

void check_path(const ContractionPath& path, int64_t operands) {
  for (size_t number = 0; number < path.size(); ++number) {
    std::vector<int> step = path[number];
    std::ranges::sort(step);
    if (step.empty() || step.front() < 0 || step.back() >= operands ||
        std::ranges::adjacent_find(step) != step.end()) {
      fail<ArgumentError>("einsum", "step {} of the path must name distinct positions below {}",
                          number, operands);
    }
    operands -= std::ssize(step) - 1;
  }
  if (operands != 1) fail<ArgumentError>("einsum", "the path leaves {} operands, not 1", operands);
}

}  // namespace

ContractionPath choose_path(const Contraction& contraction, const EinsumOptions& options) {
  const size_t count = contraction.inputs.size();
  if (!options.path.empty()) {
    check_path(options.path, static_cast<int64_t>(count));
    return options.path;
  }
  if (count == 1) return {{0}};
  if (count == 2 || options.search == PathSearch::in_order) {
    return path_in_order(static_cast<int>(count));
  }
  if (options.search == PathSearch::greedy ||
      (options.search == PathSearch::automatic && count > most_automatic_optimal)) {
    return greedy_path(contraction);
  }
  if (count > most_optimal) {
    fail<ArgumentError>("einsum", "an optimal search takes at most {} operands, not {}; use greedy",
                        most_optimal, count);
  }
  return OptimalSearch(contraction).path();
}

}  // namespace ops

ContractionPlan einsum_path(std::string_view equation, const std::vector<Shape>& shapes,
                            const EinsumOptions& options) {
  using ops::Contraction;
  using ops::LabelSet;
  const Contraction contraction(equation, shapes);
  ContractionPlan plan{.path = ops::choose_path(contraction, options)};
  std::vector<LabelSet> pending = contraction.input_sets;
  LabelSet every = 0;
  for (const LabelSet labels : pending) every |= labels;
  plan.naive_multiplications = contraction.volume(every) * static_cast<double>(shapes.size() - 1);

  for (const std::vector<int>& step : plan.path) {
    std::vector<LabelSet> factors = ops::remove_step(pending, step);
    std::string text;
    for (const LabelSet labels : factors) text += Contraction::spell(labels) + ",";
    text.pop_back();
    LabelSet product = 0;
    for (size_t i = 0; i < factors.size(); ++i) {
      LabelSet needed = Contraction::set_of(contraction.output);
      for (const LabelSet labels : pending) needed |= labels;
      for (size_t later = i + 1; later < factors.size(); ++later) needed |= factors[later];
      if (i > 0) {
        const LabelSet looped = (product & factors[i]) | ((product | factors[i]) & needed);
        plan.multiplications += contraction.volume(looped);
      }
      product = (product | factors[i]) & needed;
    }
    pending.push_back(product);
    plan.steps.push_back(text + "->" + Contraction::spell(product));
    plan.largest_result = std::max(plan.largest_result, contraction.volume(product));
  }
  return plan;
}

}  // namespace weft
