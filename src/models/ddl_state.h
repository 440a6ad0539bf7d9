// The layers between Deep Delta Learning's expanded state (B, T, d, d_v) and plain vectors.
#pragma once

#include "models/ddl_variants.h"

namespace weft {

/// A place in the model where a convolution runs, with its own history in a cache.
class ConvSite {
 public:
  ConvSite() = default;
  /// Appends its input's width to the cache's, unless a single tap makes a history needless.
  ConvSite(int64_t width, int64_t taps, std::vector<int64_t>& history_widths);

  bool has_history() const { return index_.has_value(); }
  /// short_conv(), under the pass's mask or cache.
  Tensor convolve(const Tensor& x, const Tensor& weight, const ForwardOptions& pass) const;

 private:
  std::optional<int64_t> index_;
};

/// Makes the first state from embeddings (B, T, d), by repeating them or by a convolution.
class Expander final : public nn::Module {
 public:
  Expander(const DdlConfig& config, const Device& device, std::vector<int64_t>& history_widths);

  Tensor operator()(const Tensor& embeddings, const ForwardOptions& pass) const;

 private:
  int64_t channels_;
  Tensor weight_;  // (d, d_v, taps); undefined for repeating
  ConvSite site_;
};

/// Makes a sublayer's input (B, T, d) from the state.
class Compressor final : public nn::Module {
 public:
  /// `uses` counts the places where a pass runs it.
  Compressor(const DdlConfig& config, const Device& device, int uses,
             std::vector<int64_t>& history_widths);

  /// Its parameters as one weight of short_conv(), to be made once for all its uses.
  Tensor folded() const;
  Tensor operator()(const Tensor& state, const Tensor& folded, int use,
                    const ForwardOptions& pass) const;
  bool has_history() const { return sites_.front().has_history(); }

 private:
  Tensor weight_;  // (d, d_v, taps) across tokens, and (d, d_v) across channels
  Tensor read_;    // (d_v); undefined in the paper's form
  std::vector<ConvSite> sites_;
};

}  // namespace weft
