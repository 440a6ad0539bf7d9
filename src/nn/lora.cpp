#include "weft/nn/lora.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/view.h"
#include "weft/autograd.h"
#include "weft/nn/layers.h"
#include "weft/ops/creation.h"
#include "weft/ops/dropout.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/in_place.h"
#include "weft/ops/layout.h"
#include "weft/ops/precision.h"

namespace weft::nn {
namespace {

constexpr std::string_view in_lora = "lora";

void check_part(const LoraPart& part, const Tensor& weight) {
  const auto& [down, up, alpha, first_row] = part;
  if (down.rank() != 2 || up.rank() != 2 || down.numel() == 0 || up.numel() == 0 ||
      up.size(1) != down.size(0) || down.size(1) != weight.size(1) || first_row < 0 ||
      up.size(0) > weight.size(0) - first_row) {
    fail<ShapeError>(in_lora, "up {} times down {} does not fit a weight of {} from row {}",
                     up.shape(), down.shape(), weight.shape(), first_row);
  }
  if (!std::isfinite(static_cast<float>(alpha))) {
    fail<ArgumentError>(in_lora, "alpha must be finite in f32, not {}", alpha);
  }
}

Tensor block_of(const Tensor& up, const auto& span) {
  return view::narrow(view::narrow(up, 0, span.first_row, span.rows), 1, span.first_rank,
                      span.rank);
}

}  // namespace

Lora::Lora() {
  add_parameter("down", down_);
  add_parameter("up", up_);
  add_buffer("factors", factors_);
}

void Lora::assign(const Tensor& weight, const std::vector<LoraPart>& parts, double dropout) {
  if (!(dropout >= 0 && dropout < 1)) {
    fail<ArgumentError>(in_lora, "a dropout rate must be in [0, 1), not {}", dropout);
  }
  std::vector<Span> spans;
  int64_t rank = 0;
  for (const LoraPart& part : parts) {
    check_part(part, weight);
    spans.push_back({part.first_row, part.up.size(0), rank, part.rank(), part.alpha});
    rank += part.rank();
  }
  Tensor down, up, factors;
  if (!parts.empty()) {
    // Put together on the CPU, which has every dtype that a file may hold.
    const Device cpu = Device::cpu();
    down = zeros({rank, weight.size(1)});
    up = zeros({weight.size(0), rank});
    factors = zeros_like(up);
    for (size_t i = 0; i < parts.size(); ++i) {
      const Span& span = spans[i];
      view::copy(view::to_device(parts[i].down, cpu),
                 view::narrow(down, 0, span.first_rank, span.rank));
      view::copy(view::to_device(parts[i].up, cpu), block_of(up, span));
      fill(block_of(factors, span), span.alpha / static_cast<double>(span.rank));
    }
    down = set_requires_grad(view::to_device(down, weight.device()));
    up = set_requires_grad(view::to_device(up, weight.device()));
    factors = view::to_device(factors, weight.device());
  }
  spans_ = std::move(spans);
  down_ = down;
  up_ = up;
  factors_ = factors;
  dropout_ = dropout;
}

std::vector<LoraPart> Lora::parts() const {
  std::vector<LoraPart> list;
  list.reserve(spans_.size());
  for (const Span& span : spans_) {
    list.push_back({view::narrow(detach(down_), 0, span.first_rank, span.rank),
                    block_of(detach(up_), span), span.alpha, span.first_row});
  }
  return list;
}

Tensor Lora::weight_change() const { return matmul(up_ * factors_, down_); }

Tensor Lora::apply(Tensor x, const Tensor& weight, LinearOptions options) const {
  const bool learns = GradMode::is_enabled() && (requires_grad(up_) || requires_grad(down_));
  if (learns && options.norm) {
    // Fused into both products, it would run twice forward and three times backward.
    x = normalize(x, *options.norm);
    options.norm.reset();
  }
  const bool drops = learns && is_training() && dropout_ > 0;
  const Tensor hidden =
      linear(drops ? weft::dropout(x, dropout_) : x, down_, {.norm = options.norm});
  const bool is_unscaled = std::ranges::all_of(
      spans_, [](const Span& span) { return span.alpha == static_cast<double>(span.rank); });
  // The zeros among the factors keep gradients from between the parts.
  const Tensor up = learns || !is_unscaled ? up_ * factors_ : up_;

  if (options.activation == Activation::none && !options.gated) {
    options.residual = linear(hidden, up, {.residual = options.residual});
    return linear(x, weight, options);
  }
  const Tensor sum = linear(x, weight,
                            {.norm = options.norm,
                             .bias = options.bias,
                             .residual = linear(hidden, up),
                             .dtype = options.dtype});
  const Tensor y =
      options.gated ? gate(sum, options.activation) : activate(sum, options.activation);
  const Tensor& residual = options.residual;
  return residual.defined() ? cast(y + residual, options.dtype.value_or(residual.dtype())) : y;
}

bool is_lora_parameter(const NamedTensor& parameter) {
  return message(".{}", parameter.name).find(".lora.") != std::string::npos;
}

void Linear::adapt(const std::vector<LoraPart>& parts, double dropout) {
  if (!lora_) {
    if (parts.empty()) return;
    const auto added = std::make_shared<Lora>();
    added->train(is_training());
    add_child("lora", *added);
    lora_ = added;
  }
  lora_->assign(weight, parts, dropout);
}

Lora* Linear::lora() const { return lora_ && !lora_->spans_.empty() ? lora_.get() : nullptr; }

void Linear::merge_lora() {
  if (lora() == nullptr) return;
  const NoGrad no_grad;
  const MixedPrecision full_precision(false);
  const DType dtype = is_quantized(weight.dtype()) ? DType::f32 : weight.dtype();
  const Tensor wide = cast(weight, promote(dtype, DType::f32));
  set_data(weight, cast(wide + lora_->weight_change(), dtype));
  set_half_copy(weight, {});
  adapt({});
}

}  // namespace weft::nn
