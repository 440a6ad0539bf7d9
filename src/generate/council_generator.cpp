#include <deque>
#include <optional>

#include "generate/pick_listener.h"
#include "weft/generate/council.h"
#include "weft/ops/in_place.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

/// A council during one generation. The generator's cache serves the first member, and the others
/// have caches here that follow it.
class Sitting final : public LanguageModel, public PickListener {
 public:
  explicit Sitting(Council council)
      : council_(std::move(council)),
        vote_(Tensor::empty({2, std::ssize(council_.members()), 1}, DType::f32, device())) {}

  int64_t context_length() const override { return council_.context_length(); }
  int64_t vocab_size() const override { return council_.vocab_size(); }
  Device device() const override { return council_.device(); }
  std::vector<int32_t> end_ids() const override { return council_.end_ids(); }
  Tensor logits(const Tensor& ids, const Tensor& mask) const override {
    return council_.logits(ids, mask);
  }

  std::optional<KvLayout> cache_layout() const override {
    for (const CouncilMember& member : council_.members()) {
      if (!member.model->cache_layout()) return std::nullopt;
    }
    return model(0).cache_layout();
  }

  Tensor next_logits(const Tensor& ids, KvCache* cache) const override {
    if (cache != nullptr) follow(*cache);
    std::vector<Tensor> states;
    for (size_t i = 0; i < council_.members().size(); ++i) {
      KvCache* const own = cache == nullptr || i == 0 ? cache : &caches_[i - 1];
      states.push_back(select(model(i).forward(ids, {.cache = own}), 1, -1));
    }
    const Council::Mix mix = council_.mix(states);
    assign(select(vote_, 0, 0), mix.entropies);
    assign(select(vote_, 0, 1), mix.weights);
    return mix.logits;
  }

  void on_pick() const override { votes_.emplace_back(vote_); }

  /// These two concern the oldest token that has been started.
  bool vote_is_ready() const { return votes_.front().ready(); }
  CouncilToken with_vote(StreamedToken token) {
    const Tensor vote = votes_.front().result();
    votes_.pop_front();
    return {std::move(token), select(vote, 0, 0).to_vector(), select(vote, 0, 1).to_vector()};
  }

 private:
  const Transformer& model(size_t index) const { return *council_.members()[index].model; }

  // A generator makes and rewinds its cache only before a pass that is not captured.
  void follow(const KvCache& lead) const {
    while (caches_.size() + 1 < council_.members().size()) {
      caches_.emplace_back(*model(caches_.size() + 1).cache_layout(), lead.capacity(), device());
    }
    for (KvCache& cache : caches_) {
      if (cache.length() > lead.length()) cache.truncate(lead.length());
    }
  }

  Council council_;
  Tensor vote_;  // the entropies and the weights of the last pass
  mutable std::vector<KvCache> caches_;
  mutable std::deque<Readback> votes_;
};

}  // namespace

struct CouncilGenerator::State {
  State(const Council& council, std::vector<int32_t> prompt, const GenerationConfig& config,
        const Tokenizer* tokenizer)
      : sitting(council), generator(sitting, std::move(prompt), config, tokenizer) {}

  Sitting sitting;
  TextGenerator generator;
};

CouncilGenerator::CouncilGenerator(const Council& council, std::vector<int32_t> prompt,
                                   const GenerationConfig& config, const Tokenizer* tokenizer)
    : state_(std::make_unique<State>(council, std::move(prompt), config, tokenizer)) {}
CouncilGenerator::CouncilGenerator(CouncilGenerator&&) noexcept = default;
CouncilGenerator& CouncilGenerator::operator=(CouncilGenerator&&) noexcept = default;
CouncilGenerator::~CouncilGenerator() = default;

bool CouncilGenerator::done() const { return state_->generator.done(); }
bool CouncilGenerator::prefill(int64_t tokens) { return state_->generator.prefill(tokens); }

bool CouncilGenerator::poll() {
  return done() || (state_->generator.poll() && state_->sitting.vote_is_ready());
}

CouncilToken CouncilGenerator::step() {
  return state_->sitting.with_vote(state_->generator.step());
}

void CouncilGenerator::stop() { state_->generator.stop(); }
const GenerationResult& CouncilGenerator::result() const { return state_->generator.result(); }

}  // namespace weft
