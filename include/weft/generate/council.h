// Several models that write one text together.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "weft/generate/generator.h"
#include "weft/models/transformer.h"

namespace weft {

struct CouncilMember {
  std::string name;                    ///< stands for it in errors
  const Transformer* model = nullptr;  ///< outlives the council
};

struct CouncilOptions {
  /// The weights are softmax(-sharpness × entropy). At 0 the members count alike.
  double sharpness = 2;
};

/// Models that share a final norm and a head, as those do that were tuned from one ancestor with
/// frozen embeddings. At each token their last hidden states are mixed, with more weight on those
/// that are surer of their own prediction, and the mix is decoded once.
///
/// As a LanguageModel it can be scored, and has no cache. CouncilGenerator keeps one for each
/// member.
class Council final : public LanguageModel {
 public:
  static constexpr size_t max_members = 64;

  /// Waits for the device. Throws ArgumentError, which names a member that does not fit the first.
  explicit Council(std::vector<CouncilMember> members, const CouncilOptions& options = {});

  struct Mix {
    Tensor logits;     ///< (…, V)
    Tensor entropies;  ///< (members, …), of each one's own prediction, in nats
    Tensor weights;    ///< (members, …), which add up to 1
  };
  /// From each member's Transformer::forward(), or the same part (…, C) of each.
  Mix mix(const std::vector<Tensor>& hidden_states) const;

  const std::vector<CouncilMember>& members() const { return members_; }

  /// The shortest of the members'.
  int64_t context_length() const override;
  int64_t vocab_size() const override { return first().vocab_size(); }
  Device device() const override { return first().device(); }
  std::vector<int32_t> end_ids() const override { return first().end_ids(); }
  Tensor logits(const Tensor& ids, const Tensor& mask = {}) const override;

 private:
  friend class PendingCouncil;
  Council() = default;

  const Transformer& first() const { return *members_.front().model; }

  std::vector<CouncilMember> members_;
  CouncilOptions options_;
};

/// Makes a Council without waiting for the device, which compares the members' heads.
class PendingCouncil {
 public:
  /// This and result() throw what Council's constructor does.
  explicit PendingCouncil(std::vector<CouncilMember> members, const CouncilOptions& options = {});

  bool ready() const { return probes_.ready(); }
  /// Waits if need be.
  Council result();

 private:
  Readback probes_;
  Council council_;
};

struct CouncilToken : StreamedToken {
  std::vector<float> entropies, weights;  ///< for each member, as in Council::Mix
};

/// A TextGenerator for a council, which also tells how the members weighed in on each token.
class CouncilGenerator {
 public:
  /// The council is copied. Its members must outlive the generator.
  CouncilGenerator(const Council& council, std::vector<int32_t> prompt,
                   const GenerationConfig& config = {}, const Tokenizer* tokenizer = nullptr);
  CouncilGenerator(CouncilGenerator&&) noexcept;
  CouncilGenerator& operator=(CouncilGenerator&&) noexcept;
  ~CouncilGenerator();

  // See TextGenerator.
  bool done() const;
  bool prefill(int64_t tokens);
  bool poll();
  CouncilToken step();
  void stop();
  const GenerationResult& result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
