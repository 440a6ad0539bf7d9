#include "weft/generate/council.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <thread>

#include "support/devices.h"
#include "support/models.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

using Doubles = std::vector<double>;

/// The tiny model with other blocks, as tuning with frozen embeddings leaves it.
std::unique_ptr<Transformer> tuned_member(const Device& device, uint32_t seed,
                                          std::string_view changed = "h.") {
  std::unique_ptr<Transformer> model = tiny_gpt2(device);
  for (const auto& [name, weight] : model->named_parameters()) {
    if (!name.starts_with(changed)) continue;
    weight += random_tensor(weight.shape(), seed++, device, DType::f32, 0.2F);
  }
  return model;
}

Doubles softmax_in_f64(Doubles values) {
  const double largest = std::ranges::max(values);
  double total = 0;
  for (double& value : values) total += value = std::exp(value - largest);
  for (double& value : values) value /= total;
  return values;
}

/// GPT-2's final norm and tied head, in plain loops.
Doubles decode_in_f64(const Transformer& model, const Doubles& hidden) {
  std::map<std::string, Doubles> weights;
  for (const auto& [name, weight] : model.named_parameters()) {
    if (!name.starts_with("h.")) weights[name] = weight.to_vector<double>();
  }
  const size_t width = hidden.size();
  double mean = 0, variance = 0;
  for (const double x : hidden) mean += x / width;
  for (const double x : hidden) variance += (x - mean) * (x - mean) / width;
  const Doubles &gain = weights["ln_f.weight"], &bias = weights["ln_f.bias"];
  const Doubles& table = weights["wte.weight"];
  Doubles logits(model.vocab_size());
  for (size_t at = 0; at < table.size(); ++at) {
    const size_t c = at % width;
    const double normed = (hidden[c] - mean) / std::sqrt(variance + 1e-5) * gain[c] + bias[c];
    logits[at / width] += table[at] * normed;
  }
  return logits;
}

struct ExpectedVote {
  Doubles entropies, weights, logits;
};

ExpectedVote vote_in_f64(const std::vector<std::unique_ptr<Transformer>>& models,
                         const std::vector<int32_t>& window) {
  ExpectedVote vote;
  std::vector<Doubles> states;
  for (const auto& model : models) {
    const Tensor hidden = model->forward(Tensor::from(window, {1, std::ssize(window)}));
    states.push_back(select(hidden, 1, -1).to_vector<double>());
    double entropy = 0;
    for (const double p : softmax_in_f64(decode_in_f64(*model, states.back()))) {
      entropy -= p * std::log(p);
    }
    vote.entropies.push_back(entropy);
    vote.weights.push_back(-2 * entropy);
  }
  vote.weights = softmax_in_f64(vote.weights);
  Doubles mixed(states[0].size());
  for (size_t m = 0; m < states.size(); ++m) {
    for (size_t c = 0; c < mixed.size(); ++c) mixed[c] += vote.weights[m] * states[m][c];
  }
  vote.logits = decode_in_f64(*models[0], mixed);
  return vote;
}

class Councils : public DeviceTest {};
// The mix has no kernel of its own, so one GPU form is enough.
WEFT_ON_FORMS(Councils, [] {
  std::vector<std::string> forms = device_forms();
  forms.resize(std::min<size_t>(forms.size(), 2));
  return forms;
}());

TEST_P(Councils, MixAsPlainLoopsDoWithCachesAndPastTheContext) {
  constexpr int64_t context = 9;
  std::vector<std::unique_ptr<Transformer>> models, references;
  std::vector<CouncilMember> members;
  for (const uint32_t seed : {100, 200, 300}) {
    members.push_back({"member", models.emplace_back(tuned_member(device(), seed)).get()});
    references.push_back(tuned_member(Device::cpu(), seed));
  }
  const Council council(members);
  CouncilGenerator generator(council, some_ids(3), {.max_tokens = 10, .context = context});
  double largest_weight = 0;
  while (!generator.done()) {
    const std::vector<int32_t> before = generator.result().tokens;
    while (!generator.poll()) std::this_thread::yield();
    const CouncilToken token = generator.step();
    const ExpectedVote expected = vote_in_f64(
        references, {before.end() - std::min(context, std::ssize(before)), before.end()});
    for (size_t m = 0; m < members.size(); ++m) {
      EXPECT_NEAR(token.entropies.at(m), expected.entropies[m], 2e-4);
      EXPECT_NEAR(token.weights.at(m), expected.weights[m], 2e-4);
    }
    const auto best = std::ranges::max_element(expected.logits);
    EXPECT_EQ(token.step.token_id, best - expected.logits.begin());
    EXPECT_NEAR(token.step.logit, *best, 5e-4);
    largest_weight = std::max(largest_weight, std::ranges::max(expected.weights));
  }
  EXPECT_EQ(generator.result().steps.size(), 10U);
  EXPECT_GT(largest_weight, 0.4);  // so a plain mean would not pass

  const Tensor logits = council.logits(Tensor::from(some_ids(3), {1, 3}));
  EXPECT_TRUE(is_close(select(logits, 1, -1),
                       Tensor::from(vote_in_f64(references, some_ids(3)).logits, {1, 67}), 5e-4));
}

TEST_P(Councils, OfOneSampleAsThatModelDoes) {
  const auto model = tiny_gpt2(device());
  const GenerationConfig config{
      .max_tokens = 12, .sampling = Sampling{.top_k = 20}, .repetition_penalty = 1.2, .seed = 5};
  CouncilGenerator generator(Council({{"only", model.get()}}), some_ids(3), config);
  while (!generator.done()) EXPECT_EQ(generator.step().weights, std::vector<float>{1});
  EXPECT_EQ(generator.result().tokens, generate(*model, some_ids(3), config).tokens);
}

TEST(CouncilMembers, ThatDoNotFitAreRefusedByName) {
  const auto first = tiny_gpt2(Device::cpu());
  const auto refused = [&](const Transformer& odd, const std::string& text) {
    return throws<ArgumentError>(
        [&] { Council({{"first", first.get()}, {"twin", first.get()}, {"odd", &odd}}); }, text);
  };
  Gpt2Config wider = tiny_config(), wordier = tiny_config();
  wider.width = 48;
  wordier.vocab_size = 70;
  EXPECT_TRUE(refused(Gpt2(wider), "the width of 'odd' is 48, and that of 'first' is 32"));
  EXPECT_TRUE(refused(Gpt2(wordier), "the vocabulary size of 'odd' is 70"));
  for (const std::string_view part : {"wte", "ln_f.weight", "ln_f.bias"}) {
    EXPECT_TRUE(refused(*tuned_member(Device::cpu(), 1, part), "'odd' has another head")) << part;
  }
  EXPECT_TRUE(throws<ArgumentError>([] { Council(std::vector<CouncilMember>()); }, "from 1 to 64"));
}

}  // namespace
}  // namespace weft::test
