// Choosing tokens. The filters select by partitioning, so the vocabulary is never sorted.
#include <numeric>
#include <vector>

#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/dropout.h"
#include "backend/cpu/softmax.h"

namespace weft::cpu {
namespace {

constexpr float greedy_below = 1e-6F;

struct Candidate {
  float rank;  // lowest first
  int32_t id;
  float weight;  // in proportion to the probability

  bool operator<(const Candidate& other) const {
    return rank != other.rank ? rank < other.rank : id < other.id;
  }
};
using Candidates = std::vector<Candidate>;

struct Pick {
  int32_t id;
  float probability;
};

double mass(std::span<const Candidate> candidates) {
  double total = 0;
  for (const Candidate& candidate : candidates) total += candidate.weight;
  return total;
}

// Keeps the shortest prefix, in order of rank, whose mass reaches `needed`.
void keep_mass(Candidates& candidates, double needed) {
  auto low = candidates.begin();  // the last one to keep is in [low, high)
  auto high = candidates.end();
  while (high - low > 1) {
    const auto middle = low + (high - low) / 2;
    std::nth_element(low, middle, high);
    const double before = mass({low, middle});
    if (before >= needed) {
      high = middle;
    } else {
      needed -= before;
      low = middle;
    }
  }
  candidates.erase(high, candidates.end());
}

void keep_top_p(Candidates& candidates, double p) {
  const double total = mass(candidates);
  // Those below this weigh less than 1 - p together. They are most of a real vocabulary.
  const double negligible = (1 - p) * total / static_cast<double>(candidates.size()) / 2;
  std::erase_if(candidates, [&](const Candidate& c) { return c.weight < negligible; });
  keep_mass(candidates, p * total);
}

// Ranks by how far a token's surprisal is from the entropy; the normaliser cancels.
void keep_typical(Candidates& candidates, double p) {
  const double total = mass(candidates);
  double expected = 0;
  for (Candidate& c : candidates) {
    c.rank = std::log(c.weight);
    expected += c.weight / total * c.rank;
  }
  for (Candidate& c : candidates) c.rank = static_cast<float>(std::abs(c.rank - expected));
  keep_mass(candidates, p * total);
}

// `weights` has 1 at the largest logit. Zeros those that a filter drops.
void filter(const SamplerSettings& settings, const float* logits, float* weights, int64_t n) {
  const bool limits_count = settings.top_k >= 1 && settings.top_k < static_cast<float>(n);
  if (!limits_count && settings.top_p >= 1 && settings.min_p <= 0 && settings.typical_p >= 1)
    return;
  Candidates candidates;
  candidates.reserve(n);
  for (int32_t id = 0; id < n; ++id) {
    if (weights[id] > 0) candidates.push_back({-logits[id], id, weights[id]});
  }
  if (limits_count && settings.top_k < static_cast<float>(candidates.size())) {
    const auto cut = candidates.begin() + static_cast<int64_t>(settings.top_k);
    std::partial_sort(candidates.begin(), cut, candidates.end());
    candidates.erase(cut, candidates.end());
  }
  if (settings.top_p < 1) keep_top_p(candidates, std::max(settings.top_p, 0.0F));
  const float least = std::min(settings.min_p, 1.0F);
  std::erase_if(candidates, [&](const Candidate& c) { return c.weight < least; });
  if (settings.typical_p < 1) keep_typical(candidates, settings.typical_p);
  std::fill_n(weights, n, 0.0F);
  for (const Candidate& c : candidates) weights[c.id] = c.weight;
}

Pick draw(const float* weights, int64_t n, const PhiloxWords& key) {
  int32_t winner = 0;
  double least_time = std::numeric_limits<double>::infinity();
  double total = 0;
  for (int32_t first = 0; first < n; first += 4) {
    const std::span quad(weights + first, std::min<int64_t>(4, n - first));
    const double mass = std::accumulate(quad.begin(), quad.end(), 0.0);
    total += mass;
    if (mass == 0 || mass * least_time < 0x1p-33) continue;  // no draw could win
    const PhiloxWords words = philox(first / 4, 0, key);
    for (int i = 0; i < std::ssize(quad); ++i) {
      const double uniform = (words[i] + 0.5) * 0x1p-32;
      if (!(uniform < least_time * quad[i])) continue;  // the exponential is larger still
      const double time = -std::log1p(-uniform) / quad[i];
      if (time >= least_time) continue;
      least_time = time;
      winner = first + i;
    }
  }
  return {winner, static_cast<float>(weights[winner] / total)};
}

// NaN counts as -inf, and +inf as the largest number, so that differences are never NaN.
float usable(float logit) {
  return std::isnan(logit) ? minus_infinity<float>
                           : std::min(logit, std::numeric_limits<float>::max());
}

Pick choose(const SamplerSettings& settings, const float* logits, int64_t n, const PhiloxWords& key,
            float* weights) {
  const Primitives<float>& math = primitives<float>();
  const float peak = math.max(logits, n);
  if (!(settings.temperature >= greedy_below) || peak == minus_infinity<float>) {
    const auto id = static_cast<int32_t>(std::find(logits, logits + n, peak) - logits);
    const float sum = exponentiate(logits, weights, n).sum;
    return {id, weights[id] / sum};
  }
  math.shift_scale(logits, -peak, 1 / settings.temperature, weights, n);
  math.exp_sum(weights, 0, weights, n);
  filter(settings, logits, weights, n);
  return draw(weights, n, key);
}

void sample_row(const SampleArgs& args, int64_t row) {
  const int64_t n = args.logits.size(1);
  const float* const raw = host_pointer<float>(args.logits) + row * n;
  uint32_t* const key = host_pointer<uint32_t>(args.keys) + row * 4;
  int32_t* const seen = args.seen.defined() ? host_pointer<int32_t>(args.seen) + row * n : nullptr;
  const SamplerSettings settings = host_pointer<SamplerSettings>(args.settings)[row];

  const Scratch<float> logits(n);
  const Scratch<float> weights(n);
  std::transform(raw, raw + n, logits.data(), usable);
  const auto [raw_peak, raw_sum] = exponentiate(logits.data(), weights.data(), n);
  const float penalty = settings.repetition_penalty;
  for (int64_t id = 0; seen != nullptr && penalty != 1 && id < n; ++id) {
    if (seen[id] == 0) continue;
    logits[id] = usable(logits[id] > 0 ? logits[id] / penalty : logits[id] * penalty);
  }
  const Pick pick = choose(settings, logits.data(), n, read_key(key), weights.data());

  ++key[2];
  if (seen != nullptr) seen[pick.id] = 1;
  host_pointer<int32_t>(args.tokens)[row] = pick.id;
  const float details[] = {static_cast<float>(pick.id), pick.probability, raw[pick.id],
                           usable(raw[pick.id]) - raw_peak - std::log(raw_sum)};
  std::copy_n(details, 4, host_pointer<float>(args.details) + row * 4);
}

}  // namespace

void CpuBackend::sample(const SampleArgs& args) {
  parallel_for(args.logits.size(0), [&](int64_t row) { sample_row(args, row); });
}

}  // namespace weft::cpu
