#include "optim/step_control.h"

#include <cmath>

#include "core/formulas.h"
#include "ops/shared.h"
#include "optim/checks.h"
#include "weft/ops/creation.h"
#include "weft/ops/in_place.h"

namespace weft::optim {
namespace {

using ops::map_into;

constexpr double least_scale = 0x1p-14;
constexpr double greatest_scale = 0x1p24;
constexpr int64_t longest_growth_interval = 1 << 24;  // as far as f32 counts
constexpr double clip_epsilon = 1e-6;                 // PyTorch's

void check_options(const Options& options, DType dtype) {
  constexpr std::string_view where = "optimizer";
  check_not_negative(where, "weight_decay", options.weight_decay);
  check_not_negative(where, "clip_norm", options.clip_norm);
  const auto [initial, interval] = options.loss_scaling;
  if (std::isnan(initial) || initial < least_scale || initial > greatest_scale) {
    fail<ArgumentError>(where, "the loss scale must be from 2^-14 to 2^24, but is {}", initial);
  }
  if (interval < 1 || interval > longest_growth_interval) {
    fail<ArgumentError>(where, "growth_interval must be from 1 to 2^24, but is {}", interval);
  }
  if (options.mixed_precision && dtype != DType::f32) {
    fail<ArgumentError>(where, "mixed precision needs f32 parameters, not {}", dtype);
  }
}

Tensor as_scalar(std::string_view name, const Tensor& x, const Tensor& status) {
  if (!x.defined() || x.numel() != 1) {
    fail<ShapeError>("backward", "{} must have one element, but is {}", name, describe(x));
  }
  ops::check_device("backward", status, x);
  return view::reshape(x, {});
}

void reduce_vector(Reduction reduction, const Tensor& x, const Tensor& out) {
  backend_of(x).reduce({.reduction = reduction,
                        .x = view::reshape(x, {1, x.numel(), 1}),
                        .out = view::reshape(out, {1, 1})});
}

}  // namespace

StepControl::StepControl(const Options& options, const Tensor& like)
    : clip_norm_(options.clip_norm),
      growth_interval_(options.loss_scaling.growth_interval),
      is_mixed_(options.mixed_precision &&
                (like.device().is_cpu() || like.device().info().has("f16"))) {
  check_options(options, like.dtype());
  status_ = zeros({static_cast<int64_t>(Field::count)}, like.dtype(), like.device());
  steps_ = zeros({1}, DType::i32, like.device());
  const std::vector<double>& rates = options.learning_rate.rates();
  rates_ = to(cast(Tensor::from(rates, {std::ssize(rates), 1}), like.dtype()), like.device());
  fill(field(Field::factor), 1);
  fill(field(Field::enabled), 1);
  fill(field(Field::scale), is_mixed_ ? options.loss_scaling.initial : 1);
}

Tensor StepControl::field(Field which) const {
  return view::select(status_, 0, static_cast<int64_t>(which));
}

void StepControl::clear_loss() { fill(field(Field::loss), 0); }

Tensor StepControl::add_loss(const Tensor& loss, const Operand& weight) {
  const Tensor value = as_scalar("the loss", loss, status_);
  Operand share = weight;
  if (share.tensor.defined()) share.tensor = as_scalar("the weight", share.tensor, status_);
  const Tensor total = field(Field::loss);
  map_into(total, Formula::multiply_add, {value, share, total});
  Tensor seed = ops::empty_like(loss);
  map_into(seed, Formula::multiply, {field(Field::scale), share});
  return seed;
}

void StepControl::measure_gradients(const std::vector<Block>& blocks) {
  const Tensor squares = Tensor::empty({std::ssize(blocks)}, status_.dtype(), device());
  for (int64_t i = 0; i < squares.numel(); ++i) {
    reduce_vector(Reduction::sum_of_squares, blocks[i].gradients, view::select(squares, 0, i));
  }
  const Tensor norm = field(Field::norm);
  reduce_vector(Reduction::sum, squares, norm);
  map_into(norm, Formula::sqrt, {norm});
  if (is_mixed_) norm /= field(Field::scale);
  map_into(field(Field::enabled), Formula::is_finite, {norm});
}

void StepControl::choose_factor() {
  const Tensor factor = field(Field::factor);
  if (clip_norm_ > 0) {
    Tensor divisor = maximum(field(Field::norm) + clip_epsilon, clip_norm_);
    if (is_mixed_) divisor *= field(Field::scale);
    map_into(factor, Formula::divide, {clip_norm_, divisor});
  } else if (is_mixed_) {
    map_into(factor, Formula::divide, {1, field(Field::scale)});
  }
}

void StepControl::adjust_scale() {
  const Tensor enabled = field(Field::enabled);
  const Tensor good_steps = field(Field::good_steps);
  const Tensor scale = field(Field::scale);
  const Tensor waiting = ops::empty_like(scale);
  const Tensor change = ops::empty_like(scale);
  map_into(good_steps, Formula::multiply_add, {good_steps, enabled, enabled});
  map_into(waiting, Formula::less, {good_steps, growth_interval_});
  good_steps *= waiting;
  map_into(change, Formula::where, {waiting, 1, 2});
  map_into(change, Formula::where, {enabled, change, 0.5});
  map_into(scale, Formula::minimum, {maximum(scale * change, least_scale), greatest_scale});
}

StepValues StepControl::advance(const std::vector<Block>& blocks) {
  StepValues values{.packed = view::narrow(status_, 0, 0, 4),
                    .learning_rate = field(Field::rate),
                    .gradient_factor = field(Field::factor),
                    .updates = field(Field::updates),
                    .enabled = field(Field::enabled)};
  is_new_ = false;
  measure_gradients(blocks);
  choose_factor();
  if (is_mixed_) adjust_scale();
  values.updates += values.enabled;
  // The kernel clamps the index, which holds the last rate.
  backend_of(rates_).gather_rows(
      {.table = rates_, .ids = steps_, .out = view::reshape(values.learning_rate, {1, 1})});
  steps_ += 1;
  return values;
}

void StepControl::set_learning_rate(double rate) {
  check_not_negative("set_learning_rate", "the rate", rate);
  fill(rates_, rate);
}

std::vector<nn::NamedTensor> StepControl::state() const {
  return {{"steps", view::reshape(steps_, {})},
          {"updates", field(Field::updates)},
          {"loss_scale", field(Field::scale)},
          {"good_steps", field(Field::good_steps)}};
}

void StepControl::adopt_state() {
  is_new_ = false;
  // A state that was saved under mixed precision brings a scale that an f32 run must not use.
  if (!is_mixed_) fill(field(Field::scale), 1);
}

StepReport StepControl::decode(const Tensor& status) {
  const std::vector<double> values = status.to_vector<double>();
  const auto at = [&](Field which) { return values[static_cast<size_t>(which)]; };
  return {.loss = at(Field::loss),
          .learning_rate = at(Field::rate),
          .gradient_norm = at(Field::norm),
          .loss_scale = at(Field::scale),
          .skipped = at(Field::enabled) == 0};
}

void StepValues::commit(const Tensor& destination, const Tensor& value) const {
  if (value.shape() != destination.shape()) {
    fail<ShapeError>("commit", "{} cannot replace {}", value.shape(), destination.shape());
  }
  ops::check_writable("commit", destination, value);
  const Tensor source = view::may_overlap(value, destination) ? clone(value) : value;
  map_into(destination, Formula::where, {enabled, source, destination});
  storage_of(destination).mark_changed();
}

}  // namespace weft::optim
