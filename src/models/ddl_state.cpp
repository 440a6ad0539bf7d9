#include "models/ddl_state.h"

#include <cmath>

#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"
#include "weft/ops/short_conv.h"
#include "weft/random.h"

namespace weft {
namespace {

/// The matrix [k, j] = read[j − k + (n − 1) / 2], with zeros outside the vector.
Tensor shifted_copies(const Tensor& read) {
  const int64_t n = read.size(0), centre = (n - 1) / 2;
  // Rows of 2 n, read back as rows of 2 n − 1, each start one place further on.
  const Tensor rows = pad(broadcast_to(read, {n, n}), {{.after = n}});
  const Tensor skewed = reshape(slice(flatten(rows), 0, 0, n * (2 * n - 1)), {n, 2 * n - 1});
  return slice(skewed, 1, centre, centre + n);
}

}  // namespace

ConvSite::ConvSite(int64_t width, int64_t taps, std::vector<int64_t>& history_widths) {
  if (taps == 1) return;
  index_ = std::ssize(history_widths);
  history_widths.push_back(width);
}

Tensor ConvSite::convolve(const Tensor& x, const Tensor& weight, const ForwardOptions& pass) const {
  if (!index_) return short_conv(x, weight);
  if (pass.cache != nullptr) return cached_short_conv(x, weight, pass.cache->history(*index_));
  if (!pass.mask.defined()) return short_conv(x, weight);
  return short_conv(where(unsqueeze(unsqueeze(pass.mask, -1), -1), x, 0), weight);
}

Expander::Expander(const DdlConfig& config, const Device& device,
                   std::vector<int64_t>& history_widths)
    : channels_(config.channels) {
  if (!ddl_variant(config.variant).convolves_embeddings) return;
  // Only the present token's tap is set, so it begins by repeating.
  weight_ = pad(ones({config.width, channels_, 1}, DType::f32, device), {{config.taps - 1, 0}});
  add_parameter("weight", weight_);
  site_ = {config.width, config.taps, history_widths};
}

Tensor Expander::operator()(const Tensor& embeddings, const ForwardOptions& pass) const {
  const Tensor x = unsqueeze(embeddings, -1);
  if (weight_.defined()) return site_.convolve(x, unsqueeze(weight_, 2), pass);
  return broadcast_to(x, {x.size(0), x.size(1), x.size(2), channels_});
}

Compressor::Compressor(const DdlConfig& config, const Device& device, int uses,
                       std::vector<int64_t>& history_widths) {
  const bool across_tokens = ddl_variant(config.variant).compression == Compression::tokens;
  Shape shape = {config.width, config.channels};
  if (across_tokens) shape.push_back(config.taps);
  weight_ = normal(shape, 0, 0.5 / std::sqrt(config.width), DType::f32, device);
  if (across_tokens || config.channel_compressor == ChannelCompressor::code) {
    read_ = full({config.channels}, 1.0 / config.channels, DType::f32, device);
  }
  add_parameter("weight", weight_);
  add_parameter("read", read_);
  for (int use = 0; use < uses; ++use) {
    sites_.emplace_back(config.width * config.channels, across_tokens ? config.taps : 1,
                        history_widths);
  }
}

Tensor Compressor::folded() const {  // (d, 1, d_v, taps)
  if (weight_.rank() == 3) return unsqueeze(weight_ * unsqueeze(read_, -1), 1);
  // Transposed twice, so that the result is stored as the convolution reads it.
  const Tensor mix = read_.defined()
                         ? transpose(matmul(transpose(shifted_copies(read_)), transpose(weight_)))
                         : weight_;
  return unsqueeze(unsqueeze(mix, 1), -1);
}

Tensor Compressor::operator()(const Tensor& state, const Tensor& folded, int use,
                              const ForwardOptions& pass) const {
  return squeeze(sites_[use].convolve(state, folded, pass), -1);
}

}  // namespace weft
