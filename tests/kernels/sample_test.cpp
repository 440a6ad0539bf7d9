#include <numeric>
#include <set>

#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;

void normalise(Values& p) {
  const double total = std::accumulate(p.begin(), p.end(), 0.0);
  for (double& value : p) value /= total;
}

// In order of rank, keeps tokens until there are `count` or their mass reaches `mass`.
void keep_prefix(Values& p, const Values& rank, double count, double mass) {
  std::vector<size_t> order(p.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return rank[a] < rank[b]; });
  double total = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i >= count || total >= mass) p[order[i]] = 0;
    total += p[order[i]];
  }
  normalise(p);
}

// The probabilities that remain after every filter, by sorting.
Values distribution(Values logits, const Values& seen, const SamplerSettings& s) {
  Values rank(logits.size());
  for (size_t i = 0; i < logits.size(); ++i) {
    double& x = logits[i];
    if (std::isnan(x)) x = -inf;
    if (!seen.empty() && seen[i] != 0)
      x = x > 0 ? x / s.repetition_penalty : x * s.repetition_penalty;
    if (s.temperature >= 1e-6) x /= s.temperature;
    rank[i] = -x;
  }
  Values p = softmax_of(logits);
  if (s.temperature < 1e-6) return p;
  if (s.top_k > 0) keep_prefix(p, rank, s.top_k, inf);
  if (s.top_p < 1) keep_prefix(p, rank, inf, s.top_p);
  const double least = s.min_p * *std::max_element(p.begin(), p.end());
  for (double& value : p) value = value < least ? 0 : value;
  normalise(p);
  if (s.typical_p < 1) {
    double entropy = 0;
    for (const double value : p) entropy -= value > 0 ? value * std::log(value) : 0;
    for (size_t i = 0; i < p.size(); ++i) rank[i] = std::abs(-std::log(p[i]) - entropy);
    keep_prefix(p, rank, inf, s.typical_p);
  }
  return p;
}

PhiloxWords key_of(uint32_t row) { return {7, row, 5, 0}; }

Values race_times(const Values& p, const PhiloxWords& key) {
  Values times(p.size(), inf);
  for (uint32_t id = 0; id < p.size(); ++id) {
    if (p[id] == 0) continue;
    times[id] = -std::log1p(-(philox(id / 4, 0, key)[id % 4] + 0.5) * 0x1p-32) / p[id];
  }
  return times;
}

Values repeated(const Values& row, int64_t times) {
  Values all;
  for (int64_t i = 0; i < times; ++i) all.insert(all.end(), row.begin(), row.end());
  return all;
}

class Sample : public KernelTest {
 protected:
  // The same row, under a different key each time.
  static SampleArgs arguments(const Values& logits, const SamplerSettings& settings, int64_t rows,
                              const Values& seen) {
    const int64_t n = std::ssize(logits);
    const std::vector<SamplerSettings> table(rows, settings);
    Values keys;
    for (int64_t r = 0; r < rows; ++r) {
      for (const uint32_t word : key_of(r)) keys.push_back(word);
    }
    return {tensor(repeated(logits, rows), {rows, n}),
            Tensor::from_bytes(std::as_bytes(std::span(table)), {rows, 8}, f32, device()),
            tensor(keys, {rows, 4}, u32),
            seen.empty() ? Tensor() : ints(repeated(seen, rows), {rows, n}),
            output({rows}, i32),
            output({rows, 4})};
  }

  // Returns the distinct tokens that were picked.
  static std::set<int> check(const Values& logits, const SamplerSettings& s, int64_t rows,
                             const Values& seen = {}) {
    SCOPED_TRACE(message("V {} temperature {} top-k {} top-p {} min-p {} typical-p {}",
                         logits.size(), s.temperature, s.top_k, s.top_p, s.min_p, s.typical_p));
    const SampleArgs args = arguments(logits, s, rows, seen);
    const Values p = distribution(logits, seen, s);
    const Values raw = distribution(logits, {}, {});
    Values keys = values_of(args.keys);
    Values marks = values_of(args.seen);
    backend().sample(args);

    const std::vector<int> tokens = args.tokens.to_vector<int>();
    Values details;
    for (int64_t r = 0; r < rows; ++r) {
      const int id = tokens[r];
      const double chance = p.at(id);
      if (s.temperature < 1e-6) {
        EXPECT_EQ(id, std::max_element(p.begin(), p.end()) - p.begin());
      } else {
        // Rounding may decide a race that is nearly tied.
        const Values times = race_times(p, key_of(r));
        EXPECT_LE(times[id], std::ranges::min(times) * (1 + 1e-4)) << "row " << r << ", id " << id;
      }
      details.insert(details.end(), {1.0 * id, chance, logits[id], std::log(raw[id])});
      ++keys[r * 4 + 2];
      if (!seen.empty()) marks[r * logits.size() + id] = 1;
    }
    EXPECT_TRUE(matches(args.details, details, 1e-5));
    EXPECT_TRUE(matches(args.keys, keys, 0));
    EXPECT_TRUE(values_of(args.seen) == marks);
    return {tokens.begin(), tokens.end()};
  }
};
WEFT_ON_EVERY_DEVICE(Sample);

using Ids = std::set<int>;

TEST_P(Sample, TokensComeAsOftenAsTheyAreLikely) {
  constexpr int rows = 1000;
  const Values p = {0.4, 0.02, 0.3, 0.18, 0.1};
  Values logits;
  for (const double chance : p) logits.push_back(std::log(chance));
  const SampleArgs args = arguments(logits, {.temperature = 1}, rows, {});
  backend().sample(args);
  const std::vector<int> tokens = args.tokens.to_vector<int>();
  double chi_squared = 0;
  for (int id = 0; id < std::ssize(p); ++id) {
    const auto count = static_cast<double>(std::ranges::count(tokens, id));
    chi_squared += std::pow(count - rows * p[id], 2) / (rows * p[id]);
  }
  EXPECT_LT(chi_squared, 18.47);  // the 99.9th percentile
}

TEST_P(Sample, RoundingSeldomMovesADraw) {
  constexpr int rows = 100;
  const Values logits = values_of(input({2000}));
  Values rounded = values_of(input({2000}, f32, Layout::dense, 0.01));
  for (size_t i = 0; i < logits.size(); ++i) rounded[i] += logits[i];
  const auto picks = [](const Values& row) {
    const SampleArgs args = arguments(row, {.temperature = 1}, rows, {});
    backend().sample(args);
    return args.tokens.to_vector<int>();
  };
  const std::vector<int> first = picks(logits), second = picks(rounded);
  int moved = 0;
  for (int row = 0; row < rows; ++row) moved += first[row] != second[row] ? 1 : 0;
  EXPECT_LE(moved, 5);  // about 1 is expected
}

TEST_P(Sample, EachFilterAndAllTogether) {
  const SamplerSettings settings[] = {
      {},
      {.repetition_penalty = 5},
      {.temperature = 1},
      {.temperature = 0.8F, .top_k = 40},
      {.temperature = 1.5F, .top_k = 1},
      {.temperature = 1, .top_p = 0.9F},
      {.temperature = 1.2F, .min_p = 0.05F},
      {.temperature = 1, .typical_p = 0.6F},
      {1.3F, 200, 0.95F, 0.01F, 0.8F, 1.3F},
  };
  for (const int64_t n : {1, 7, 300, 2503}) {
    const Values logits = values_of(input({n}, f32, Layout::dense, 3));
    Values seen(n);
    for (int64_t i = 0; i < n; ++i) seen[i] = i % 3 == 0 || logits[i] > 8;
    for (const SamplerSettings& s : settings) {
      check(logits, s, 4, s.repetition_penalty != 1 ? seen : Values{});
    }
  }
}

TEST_P(Sample, FullVocabulary) {
  const Values logits = values_of(input({50257}, f32, Layout::dense, 4));
  check(logits, {}, 1);
  check(logits, {.temperature = 0.8F, .top_k = 40, .top_p = 0.9F}, 2);
  check(logits, {.temperature = 1}, 2);
}

TEST_P(Sample, ALongRowWithTiesGapsAndAPenalty) {
  Values logits = values_of(input({9001}));
  std::fill_n(logits.begin(), 2500, -inf);
  logits[3000] = not_a_number;
  logits[4097] = logits[7000] = logits[9000] = 9;
  EXPECT_EQ(check(logits, {}, 2), (Ids{4097}));
  Values seen(logits.size());
  seen[4097] = seen[7000] = 1;
  EXPECT_EQ(check(logits, {.repetition_penalty = 1.5F}, 2, seen), (Ids{9000}));
}

TEST_P(Sample, TopPKeepsTheShortestPrefix) {
  const Values logits =
      values_of(tensor({std::log(0.4), std::log(0.3), std::log(0.2), std::log(0.1)}, {4}));
  EXPECT_EQ(check(logits, {.temperature = 1, .top_p = 1e-9F}, 64), (Ids{0}));
  EXPECT_EQ(check(logits, {.temperature = 1, .top_p = 0.5F}, 64), (Ids{0, 1}));
  EXPECT_EQ(check(logits, {.temperature = 1, .top_p = 0.9999999F}, 64), (Ids{0, 1, 2, 3}));
}

TEST_P(Sample, VanishingTemperatureIsGreedy) {
  EXPECT_EQ(check({30, 31, -inf}, {.temperature = 1e-40F}, 4), (Ids{1}));
}

TEST_P(Sample, TopKAboveTheVocabularyIsNoFilter) {
  EXPECT_EQ(check({30, 31, -inf}, {.temperature = 1, .top_k = 1000}, 32), (Ids{0, 1}));
}

TEST_P(Sample, TiesGoToTheLowestIds) {
  const Values logits = {0, 2, 2, -1, 2, 2, 2};
  EXPECT_EQ(check(logits, {}, 1), (Ids{1}));
  EXPECT_EQ(check(logits, {.temperature = 1, .top_k = 3}, 32), (Ids{1, 2, 4}));
  EXPECT_EQ(check(logits, {.temperature = 1, .top_p = 0.3F}, 32), (Ids{1, 2}));
  EXPECT_EQ(check(logits, {.temperature = 1, .typical_p = 0.3F}, 32), (Ids{1, 2}));
}

TEST_P(Sample, NanIsNeverPicked) {
  const Values logits = {not_a_number, -5, not_a_number, -4};
  EXPECT_EQ(check(logits, {}, 1), (Ids{3}));
  EXPECT_EQ(check(logits, {.temperature = 1, .top_k = 3}, 32), (Ids{1, 3}));
}

TEST_P(Sample, NoUsableLogitStillGivesAnIdInRange) {
  for (const float temperature : {0.0F, 1.0F}) {
    const SampleArgs args = arguments({-inf, not_a_number, -inf}, {temperature, 2, 0.5F}, 1, {});
    backend().sample(args);
    EXPECT_TRUE(Ids({0, 1, 2}).contains(args.tokens.item<int>()));
  }
}

}  // namespace
}  // namespace weft::test
