#include "weft/nn/attention.h"

#include "nn/checks.h"
#include "weft/nn/init.h"
#include "weft/ops/attention.h"
#include "weft/ops/creation.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"

namespace weft::nn {
namespace {

constexpr std::string_view attention_layer = "MultiheadAttention";

Tensor new_projection(int64_t width, int64_t heads, const MultiheadAttentionOptions& options) {
  const int64_t kv_heads = options.kv_heads.value_or(heads);
  check_split(attention_layer, width, "features", heads, "head(s)");
  check_split(attention_layer, heads, "heads", kv_heads, "kv_heads");
  check_share(attention_layer, "dropout", options.dropout);
  const int64_t rows = (heads + 2 * kv_heads) * (width / heads);
  Tensor weight = Tensor::empty({rows, width}, options.dtype, options.device);
  init::xavier_uniform(weight);
  return weight;
}

}  // namespace

MultiheadAttention::MultiheadAttention(int64_t width, int64_t heads,
                                       const MultiheadAttentionOptions& options)
    : in_proj_weight(new_projection(width, heads, options)),
      out_proj(width, width, {options.bias, options.dtype, options.device}),
      heads_(heads),
      kv_heads_(options.kv_heads.value_or(heads)),
      causal_(options.causal),
      dropout_(options.dropout) {
  if (options.bias) {
    in_proj_bias = zeros({in_proj_weight.size(0)}, options.dtype, options.device);
    init::constant(out_proj.bias, 0);
  }
  add_parameter("in_proj_weight", in_proj_weight);
  add_parameter("in_proj_bias", in_proj_bias);
  add_child("out_proj", out_proj);
}

Tensor MultiheadAttention::project(const Tensor& x, int64_t first, int64_t count) const {
  const int64_t width = in_proj_weight.size(1);
  if (x.rank() != 3 || x.size(2) != width) {
    fail<ShapeError>(attention_layer, "an input must be (B, T, {}), not {}", width, x.shape());
  }
  const int64_t head_size = width / heads_;
  // Only the parameter itself, and no slice of it, has an f16 copy and an accumulator.
  const auto rows_of = [&](const Tensor& all) {
    const bool is_whole = !all.defined() || count * head_size == all.size(0);
    return is_whole ? all : slice(all, 0, first * head_size, (first + count) * head_size);
  };
  return reshape(linear(x, rows_of(in_proj_weight), {.bias = rows_of(in_proj_bias)}),
                 {x.size(0), x.size(1), count, head_size});
}

Tensor MultiheadAttention::operator()(const Tensor& x, const AttentionCall& call) const {
  const AttentionOptions options{
      .causal = causal_, .key_mask = call.key_mask, .dropout = is_training() ? dropout_ : 0};
  Tensor mixed;  // (B, T, H, D)
  if (call.context.defined()) {
    const Tensor keys_and_values = project(call.context, heads_, 2 * kv_heads_);
    const std::vector<Tensor> halves = split(keys_and_values, kv_heads_, 2);
    mixed = attention(project(x, 0, heads_), halves[0], halves[1], options);
  } else {
    mixed = packed_attention(project(x, 0, heads_ + 2 * kv_heads_), heads_, options);
  }
  return out_proj(flatten(mixed, 2));
}

}  // namespace weft::nn
