#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/models/create.h"
#include "weft/nn/delta_statistics.h"
#include "weft/nn/norms.h"
#include "weft/ops/rope.h"

namespace weft {

class StoredWeights;
class WeightSource;

/// How a compressor across channels gets its weight for each feature and channel.
enum class ChannelCompressor {
  code,   ///< from a short convolution across the channels and a read vector
  paper,  ///< it learns them directly
};

/// The defaults are those of the paper's 124M model. A size that is left at 0 follows from the
/// rest.
struct DdlConfig {
  /// The config that create_model() builds. Throws ArgumentError.
  static DdlConfig from(std::string_view variant, const ModelSizes& sizes);

  /// "baseline", "ddl", "ddl-tokenconv", "ddl-ec", "ddl-cc" or "ddl-cc-ec".
  std::string variant = "ddl-cc-ec";
  int64_t vocab_size = 50304;
  int64_t context_length = 1024;
  int64_t width = 768;
  int64_t layers = 12;
  int64_t heads = 6;
  int64_t inner_width = 0;  ///< of the MLP; default 8/3 × width, rounded down
  double rope_base = 10000;
  double rope_ratio = 1;  ///< the share of a head that turns, rounded down to whole pairs
  double norm_epsilon = 1e-5;
  /// In training mode: on the embeddings, the attention's probabilities and each sublayer's output.
  double dropout = 0;

  nn::DeltaOptions delta;
  int64_t channels = 0;  ///< d_v: 1 in "baseline" and "ddl"; elsewhere up to 1,024, by default 4
  int64_t taps = 4;      ///< of the convolutions over tokens, from 1 to 5
  ChannelCompressor channel_compressor = ChannelCompressor::code;

  /// With every default filled in. Throws ArgumentError for a config that is not valid.
  DdlConfig checked() const;
  bool operator==(const DdlConfig&) const = default;
};

enum class SublayerKind { attention, mlp };
/// The enumerator's name.
std::string_view to_string(SublayerKind kind);

struct SublayerStatistics {
  int64_t layer = 0;
  SublayerKind kind = SublayerKind::attention;
  nn::DeltaStatistics delta;
};

/// Deep Delta Learning (Zhang, Liu, Wang and Gu, arXiv 2601.00417), and its plain baseline. To try
/// another rule on the same backbone, derive from it and override update().
class Ddl : public Transformer {
 public:
  /// A new model in f32, ready to train. A seed gives the same weights on every device, and the
  /// same backbone in every variant.
  explicit Ddl(const DdlConfig& config, const Device& device = Device::cpu(), uint64_t seed = 0);
  ~Ddl() override;

  /// With every default filled in.
  const DdlConfig& config() const { return config_; }
  void set_dropout(double rate) override;

  /// What each sublayer does on ids (B, T), without dropout; nothing for the baseline. Waits for
  /// the device.
  std::vector<SublayerStatistics> statistics(const Tensor& ids) const;
  /// The same without waiting, under names such as "beta_mean/layer3/mlp".
  std::vector<nn::NamedTensor> diagnostics(const Tensor& ids) const override;

  std::string architecture() const override { return config_.variant; }
  int64_t context_length() const override { return config_.context_length; }
  int64_t vocab_size() const override { return config_.vocab_size; }
  std::optional<KvLayout> cache_layout() const override;
  std::vector<NamedProjection> projections() const override;
  std::string config_json() const override;
  std::vector<nn::NamedTensor> stored_tensors() const override;

  // For the library's own use.
  Ddl(const DdlConfig& config, const StoredWeights& weights);

 protected:
  /// The state (B, T, d, d_v) after a sublayer. The baseline never calls it.
  virtual Tensor update(const Tensor& state, const nn::DeltaTerms& terms) const {
    return terms.apply(state);
  }

 private:
  class Block;
  struct Ends;
  struct Probe;

  Ddl(const DdlConfig& config, const WeightSource& backbone, uint64_t seed);

  Tensor run_blocks(const Tensor& ids, const ForwardOptions& options) const override;
  const nn::Norm& final_norm() const override { return final_norm_; }
  const nn::Linear& head() const override { return head_; }

  Tensor first_state(const Tensor& ids, const ForwardOptions& pass, bool drops) const;
  Tensor read_out(const Tensor& state, const ForwardOptions& pass) const;
  std::vector<nn::DeltaMeasurement> measure(const Tensor& ids) const;

  DdlConfig config_;
  Rope rope_;
  nn::Embedding tokens_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::unique_ptr<Ends> ends_;
  nn::RMSNorm final_norm_;
  nn::Linear head_;
};

}  // namespace weft
