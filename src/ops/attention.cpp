#include "weft/ops/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/random.h"
#include "ops/rope.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

/// Checks q, k and v, and returns the scale.
double check_heads(std::string_view op, const Tensor& q, const Tensor& k, const Tensor& v,
                   std::optional<double> scale) {
  check_floating(op, "q", q);
  check_floating(op, "k", k);
  check_floating(op, "v", v);
  check_device(op, q, k);
  if (q.rank() != 4 || k.rank() != 4 || q.size(0) != k.size(0) || q.size(3) != k.size(3) ||
      k.size(2) == 0 || q.size(2) % k.size(2) != 0) {
    fail<ShapeError>(op, "q (B, T, H, D) and k (B, S, H_kv, D) do not fit: {} and {}", q.shape(),
                     k.shape());
  }
  check_optional(op, "v", v, k.shape(), q);
  if (scale && !std::isfinite(*scale)) fail<ArgumentError>(op, "the scale is {}", *scale);
  return scale.value_or(1 / std::sqrt(std::max<int64_t>(q.size(3), 1)));
}

/// Checked arguments, without dropout or outputs.
AttentionArgs checked_args(std::string_view op, const Tensor& q, const Tensor& k, const Tensor& v,
                           const AttentionOptions& options) {
  AttentionArgs args{.q = q, .k = k, .v = v, .causal = options.causal};
  args.scale = check_heads(op, q, k, v, options.scale);
  if (const Tensor& mask = options.key_mask; mask.defined()) {
    check_device(op, q, mask);
    const Shape shape = {k.size(0), k.size(1)};
    if (mask.shape() != shape) {
      fail<ShapeError>(op, "the key mask must have shape {}, not {}", shape, mask.shape());
    }
    args.key_mask = mask.dtype() == DType::i32 ? mask : cast(mask != 0, DType::i32);
  }
  return args;
}

/// (B, T, H, D) as (B, H_kv, H / H_kv, T, D), so that the heads of a group broadcast.
Tensor by_group(const Tensor& x, int64_t groups) {
  const Shape shape = {x.size(0), x.size(1), groups, x.size(2) / groups, x.size(3)};
  return permute(reshape(widened(x), shape), {0, 2, 3, 1, 4});
}

/// The probabilities as (B, H_kv, H / H_kv, T, S).
Tensor grouped_weights(const AttentionArgs& args) {
  const int64_t groups = args.k.size(2);
  const int64_t queries = args.q.size(1);
  const int64_t keys = args.k.size(1);
  const Device& device = args.q.device();
  constexpr double hidden = -std::numeric_limits<double>::infinity();
  Tensor scores = matmul(by_group(args.q, groups), transpose(by_group(args.k, groups)));
  scores = scores * args.scale;
  if (args.causal) {
    const Tensor last_key = unsqueeze(arange(queries, DType::i32, device) + (keys - queries), 1);
    scores = where(arange(keys, DType::i32, device) <= last_key, scores, hidden);
  }
  if (args.key_mask.defined()) {
    scores = where(reshape(args.key_mask, {args.k.size(0), 1, 1, 1, keys}), scores, hidden);
  }
  return softmax(scores);
}

/// Whether dropout keeps each probability, as (B, H, T, S). Only the kernel makes this draw, so it
/// is read from there: with equal scores and one-hot values, an output is a kept probability or 0.
Tensor kept_weights(const AttentionArgs& args) {
  constexpr int64_t width = 32;
  const Device& device = args.q.device();
  const int64_t keys = args.k.size(1);
  const Shape query_shape = {args.q.size(0), args.q.size(1), args.q.size(2), width};
  const Shape key_shape = {args.q.size(0), keys, 1, width};
  AttentionArgs probe{.q = zeros(query_shape, DType::f32, device),
                      .k = zeros(key_shape, DType::f32, device),
                      .dropout = args.dropout};
  const Tensor key_numbers = reshape(arange(keys, DType::i32, device), {keys, 1, 1});
  Tensors blocks;
  for (int64_t first = 0; first < keys; first += width) {
    const Tensor one_hot = key_numbers == arange(width, DType::i32, device) + first;
    probe.v = view::contiguous(view::broadcast(one_hot, key_shape), DType::f32);
    probe.out = blocks.emplace_back(empty_like(probe.q));
    device.backend().attention(probe);
  }
  return transpose(slice(concat(blocks, -1), -1, 0, keys), 1, 2) > 0;
}

Tensor composite_attention(const AttentionArgs& args) {
  Tensor weights = grouped_weights(args);
  if (args.dropout.key.defined() && weights.numel() > 0) {
    const Tensor kept = reshape(kept_weights(args), weights.shape());
    weights = where(kept, weights / (1 - args.dropout.rate), 0);
  }
  const Tensor heads = matmul(weights, by_group(args.v, args.k.size(2)));
  return cast(reshape(permute(heads, {0, 3, 1, 2, 4}), args.q.shape()), args.q.dtype());
}

/// q, k and v from the op's inputs, which are those three, or else one packed tensor.
Tensors unpack(const Tensors& inputs, int64_t heads) {
  if (inputs.size() == 3) return inputs;
  const int64_t groups = (inputs[0].size(2) - heads) / 2;
  return split_sizes(inputs[0], {heads, groups, groups}, 2);
}

// The op's inputs come first among the saved tensors, and these follow.
enum SavedByAttention { saved_mask, saved_key, saved_out, saved_log_sum_exp };

/// `args` holds the settings, and no tensors.
void attention_backward(Backward& pass, AttentionArgs args) {
  const int count = pass.input_count();
  const int64_t heads = pass.gradient().size(2);
  args.key_mask = pass.saved(count + saved_mask);
  args.dropout.key = pass.saved(count + saved_key);
  const auto with_inputs = [&](const Tensors& inputs) {
    const Tensors qkv = unpack(inputs, heads);
    args.q = qkv[0];
    args.k = qkv[1];
    args.v = qkv[2];
    return args;
  };
  if (Backward::is_differentiated()) {
    return pass.give_through(
        count, [&](const Tensors& inputs) { return composite_attention(with_inputs(inputs)); });
  }
  Tensors inputs;
  Tensors d_inputs;
  for (int input = 0; input < count; ++input) {
    inputs.push_back(pass.saved(input));
    d_inputs.push_back(empty_like(inputs.back()));
  }
  args.out = pass.saved(count + saved_out);
  args.log_sum_exp = pass.saved(count + saved_log_sum_exp);
  const Tensors d_qkv = unpack(d_inputs, heads);
  backend_of(args.out).attention_backward(
      {with_inputs(inputs), pass.gradient(), d_qkv[0], d_qkv[1], d_qkv[2]});
  for (int input = 0; input < count; ++input) pass.give(input, d_inputs[input]);
}

Tensor attend(std::string_view op, const Tensors& inputs, int64_t heads,
              const AttentionOptions& options) {
  const Tensors qkv = unpack(inputs, heads);
  AttentionArgs args = checked_args(op, qkv[0], qkv[1], qkv[2], options);
  const Tensor& q = args.q;
  args.dropout =
      draw_mask(op, options.dropout, q.device(), {.rows = q.size(0) * q.size(1) * q.size(2)});
  if (q.numel() == 0 || args.k.numel() == 0 || any_tangent(q, args.k, args.v)) {
    return composite_attention(args);
  }
  const bool tracked = any_tracked(q, args.k, args.v);
  args.out = empty_like(q);
  if (tracked) {
    args.log_sum_exp =
        Tensor::empty({q.size(0), q.size(2), q.size(1)}, compute_dtype(q.dtype()), q.device());
  }
  backend_of(q).attention(args);
  if (!tracked) return args.out;

  Tensors saved = inputs;
  saved.insert(saved.end(), {args.key_mask, args.dropout.key, args.out, args.log_sum_exp});
  const AttentionArgs settings{
      .causal = args.causal, .scale = args.scale, .dropout = {.rate = args.dropout.rate}};
  return record(args.out, {op, inputs, saved,
                           [settings](Backward& pass) { attention_backward(pass, settings); }});
}

void check_cache(std::string_view op, const Tensor& k, const PagedKv& cache) {
  for (const Tensor* part : {&cache.keys, &cache.values, &cache.page_table, &cache.lengths}) {
    if (!part->defined() || !part->is_contiguous()) {
      fail<ArgumentError>(op, "the cache's tensors must be contiguous, unlike {}", describe(*part));
    }
    check_device(op, k, *part);
  }
  const Tensor& keys = cache.keys;
  const Tensor& pages = cache.page_table;
  if (!is_floating(keys.dtype()) || cache.values.dtype() != keys.dtype() ||
      pages.dtype() != DType::i32 || cache.lengths.dtype() != DType::i32) {
    fail<ArgumentError>(op,
                        "the cache needs keys and values of one floating dtype, and i32 tables");
  }
  if (keys.rank() != 3 || keys.size(0) != k.size(2) || keys.size(1) == 0 ||
      keys.size(2) != k.size(3) || cache.values.shape() != keys.shape()) {
    fail<ShapeError>(op, "cached keys {} and values {} are not (H_kv, slots, D) for k {}",
                     keys.shape(), cache.values.shape(), k.shape());
  }
  if (pages.rank() != 2 || pages.size(0) != k.size(0) ||
      cache.lengths.shape() != Shape{k.size(0)}) {
    fail<ShapeError>(op, "page table {} and lengths {} do not fit a batch of {}", pages.shape(),
                     cache.lengths.shape(), k.size(0));
  }
  if (cache.page_size <= 0 || cache.page_size % 64 != 0) {
    fail<ArgumentError>(op, "the page size must be a multiple of 64, not {}", cache.page_size);
  }
  if (cache.max_length < k.size(1) || (cache.max_length - 1) / cache.page_size >= pages.size(1)) {
    fail<IndexError>(op, "max_length {} must cover {} new tokens, and fit {} pages of {}",
                     cache.max_length, k.size(1), pages.size(1), cache.page_size);
  }
  if (!k.device().is_cpu()) return;
  for (int64_t row = 0; row < k.size(0); ++row) {
    const int32_t length = host_pointer<int32_t>(cache.lengths)[row];
    if (length < 0 || length + k.size(1) > cache.max_length) {
      fail<IndexError>(op, "{} cached and {} new tokens do not fit max_length {}", length,
                       k.size(1), cache.max_length);
    }
  }
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v,
                 const AttentionOptions& options) {
  return attend("attention", {q, k, v}, 0, options);
}

Tensor packed_attention(const Tensor& qkv, int64_t heads, const AttentionOptions& options) {
  if (qkv.rank() != 4 || heads <= 0 || heads >= qkv.size(2) || (qkv.size(2) - heads) % 2 != 0) {
    fail<ShapeError>("packed_attention", "{} is not (B, T, H + 2 H_kv, D) for H = {}", qkv.shape(),
                     heads);
  }
  return attend("packed_attention", {qkv}, heads, options);
}

Tensor attention_weights(const Tensor& q, const Tensor& k, const AttentionOptions& options) {
  const Tensor weights = grouped_weights(checked_args("attention_weights", q, k, k, options));
  return cast(flatten(weights, 1, 2), q.dtype());
}

Tensor cached_attention(const Tensor& q, const Tensor& k, const Tensor& v, const PagedKv& cache,
                        std::optional<double> scale, const Rope& rotation) {
  constexpr std::string_view op = "cached_attention";
  const double factor = check_heads(op, q, k, v, scale);
  if (q.size(1) != k.size(1)) {
    fail<ShapeError>(op, "q {} and k {} differ in their number of tokens", q.shape(), k.shape());
  }
  if (any_tracked(q, k, v)) fail<UnsupportedError>(op, "it has no derivative; use NoGrad");
  check_cache(op, k, cache);
  const Rotation turn = rotation.turns.defined() ? checked_rotation(op, rotation, q) : Rotation();
  Tensor result = empty_like(q);
  if (q.numel() == 0) return result;
  backend_of(q).cached_attention({.q = q,
                                  .k = k,
                                  .v = v,
                                  .keys = cache.keys,
                                  .values = cache.values,
                                  .page_table = cache.page_table,
                                  .lengths = cache.lengths,
                                  .page_size = cache.page_size,
                                  .max_length = cache.max_length,
                                  .scale = factor,
                                  .out = result,
                                  .rotation = turn});
  storage_of(cache.keys).mark_changed();
  storage_of(cache.values).mark_changed();
  return result;
}

}  // namespace weft
