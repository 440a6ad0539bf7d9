#include "weft/generate/council.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/fail.h"
#include "weft/autograd.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"
#include "weft/random.h"

namespace weft {
namespace {

constexpr std::string_view in_council = "council";

// Equal heads may still sum in another order, if their memory is aligned differently.
constexpr float head_tolerance = 1e-4F;

int64_t hidden_width(const Transformer& model) {
  return model.forward(Tensor::from(std::vector<int32_t>{0}, {1, 1})).size(-1);
}

void check_seats(const std::vector<CouncilMember>& members, const CouncilOptions& options) {
  if (members.empty() || members.size() > Council::max_members) {
    fail<ArgumentError>(in_council, "it needs from 1 to {} members, not {}", Council::max_members,
                        members.size());
  }
  if (!std::isfinite(options.sharpness)) {
    fail<ArgumentError>(in_council, "the sharpness must be finite, not {}", options.sharpness);
  }
  for (const auto& [name, model] : members) {
    if (model == nullptr) fail<ArgumentError>(in_council, "'{}' has no model", name);
  }
}

template <class Property>
void check_shared(const std::vector<CouncilMember>& members, std::string_view what,
                  const Property& property) {
  const auto expected = property(*members.front().model);
  for (const auto& [name, model] : std::span(members).subspan(1)) {
    if (const auto found = property(*model); found != expected) {
      fail<ArgumentError>(in_council, "the {} of '{}' is {}, and that of '{}' is {}", what, name,
                          found, members.front().name, expected);
    }
  }
}

/// What each member's final norm and head make of the same random state: (members, V).
Tensor probe_heads(const std::vector<CouncilMember>& members, const CouncilOptions& options) {
  const NoGrad no_grad;
  check_seats(members, options);
  check_shared(members, "device", [](const auto& model) { return model.device().info().id; });
  check_shared(members, "vocabulary size", [](const auto& model) { return model.vocab_size(); });
  check_shared(members, "width", hidden_width);

  const Transformer& first = *members.front().model;
  const GeneratorScope own_numbers(Generator(0));
  const Tensor state = to(normal({1, hidden_width(first)}), first.device());
  std::vector<Tensor> logits;
  logits.reserve(members.size());
  for (const CouncilMember& member : members) {
    logits.push_back(member.model->logits_from_hidden(state));
  }
  return concat(logits);
}

Tensor entropy_of(const Tensor& logits) {
  const Tensor log_probabilities = log_softmax(logits);
  return -sum(exp(log_probabilities) * log_probabilities, -1);
}

}  // namespace

Council::Council(std::vector<CouncilMember> members, const CouncilOptions& options)
    : Council(PendingCouncil(std::move(members), options).result()) {}

Council::Mix Council::mix(const std::vector<Tensor>& hidden_states) const {
  if (hidden_states.size() != members_.size()) {
    fail<ShapeError>(in_council, "{} hidden states do not suit {} members", hidden_states.size(),
                     members_.size());
  }
  const Tensor states = cast(stack(hidden_states), DType::f32);  // (members, …, C)
  const Tensor entropies = entropy_of(first().logits_from_hidden(states));
  const Tensor weights = softmax(entropies * -options_.sharpness, 0);
  const Tensor mixed = sum(states * unsqueeze(weights, -1), 0);
  return {first().logits_from_hidden(mixed), entropies, weights};
}

int64_t Council::context_length() const {
  int64_t shortest = first().context_length();
  for (const CouncilMember& member : members_) {
    shortest = std::min(shortest, member.model->context_length());
  }
  return shortest;
}

Tensor Council::logits(const Tensor& ids, const Tensor& mask) const {
  std::vector<Tensor> states;
  states.reserve(members_.size());
  for (const CouncilMember& member : members_) {
    states.push_back(member.model->forward(ids, {.mask = mask}));
  }
  return mix(states).logits;
}

PendingCouncil::PendingCouncil(std::vector<CouncilMember> members, const CouncilOptions& options)
    : probes_(probe_heads(members, options)) {
  council_.members_ = std::move(members);
  council_.options_ = options;
  council_.device().flush();
}

Council PendingCouncil::result() {
  const std::vector<float> logits = probes_.result().to_vector();
  const auto vocabulary = static_cast<size_t>(council_.vocab_size());
  for (size_t at = vocabulary; at < logits.size(); ++at) {
    const float expected = logits[at % vocabulary];
    if (std::abs(logits[at] - expected) <= head_tolerance * (1 + std::abs(expected))) continue;
    fail<ArgumentError>(in_council,
                        "'{}' has another head or final norm than '{}'; tune the members from one "
                        "ancestor with frozen embeddings, and load them in one dtype",
                        council_.members_[at / vocabulary].name, council_.members_.front().name);
  }
  return council_;
}

}  // namespace weft
