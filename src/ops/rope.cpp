#include "ops/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/shared.h"

namespace weft {

using namespace ops;

namespace {

constexpr double full_turn = 2 * std::numbers::pi;

double slow_turns(const RopeConfig& config) { return config.slow_turns.value_or(1); }

double fast_turns(const RopeConfig& config) {
  return config.fast_turns.value_or(config.scaling == RopeScaling::yarn ? 32 : 4);
}

void check_above(std::string_view name, double value, double bound) {
  if (!(value > bound && std::isfinite(value))) {
    fail<ArgumentError>("rope", "{} must be above {}, not {}", name, bound, value);
  }
}

void check_config(const RopeConfig& config) {
  constexpr int64_t largest_size = 65536;
  if (config.size < 2 || config.size > largest_size || config.size % 2 != 0) {
    fail<ArgumentError>("rope", "the size must be even and from 2 to {}, not {}", largest_size,
                        config.size);
  }
  check_above("the base", config.base, 1);
  check_above("the factor", config.factor, 0);
  check_above("the attention factor", config.attention_factor.value_or(1), 0);
  if (config.scaling == RopeScaling::llama3 || config.scaling == RopeScaling::yarn) {
    check_above("the original context", static_cast<double>(config.original_context), 0);
    check_above("the count of slow turns", slow_turns(config), 0);
    if (!(fast_turns(config) >= slow_turns(config))) {
      fail<ArgumentError>("rope", "the count of fast turns, {}, is below that of slow turns, {}",
                          fast_turns(config), slow_turns(config));
    }
  }
  if (!config.divisors.empty() && std::ssize(config.divisors) != config.size / 2) {
    fail<ArgumentError>("rope", "{} divisors do not fit {} pairs", config.divisors.size(),
                        config.size / 2);
  }
  for (const double divisor : config.divisors) check_above("a divisor", divisor, 0);
}

/// 0 up to `start`, 1 from `end`, and a line between them.
double ramp(double x, double start, double end) {
  return x <= start ? 0 : x >= end ? 1 : (x - start) / (end - start);
}

double yarn_share(const RopeConfig& config, double pair) {
  const auto size = static_cast<double>(config.size);
  const auto pair_that_makes = [&](double turns) {
    const double positions_a_radian = config.original_context / (turns * full_turn);
    return size / 2 * std::log(positions_a_radian) / std::log(config.base);
  };
  double start = pair_that_makes(fast_turns(config));
  double end = pair_that_makes(slow_turns(config));
  if (config.truncate) {
    start = std::floor(start);
    end = std::ceil(end);
  }
  return ramp(pair, std::max(start, 0.0), std::min(end, size - 1));
}

/// How much of the slowing applies to a pair, from 0 to 1.
double slowed_share(const RopeConfig& config, double pair, double frequency) {
  if (config.scaling == RopeScaling::yarn) return yarn_share(config, pair);
  if (config.scaling == RopeScaling::llama3) {
    const double turns = frequency * config.original_context / full_turn;
    return 1 - ramp(turns, slow_turns(config), fast_turns(config));
  }
  return config.scaling == RopeScaling::linear ? 1 : 0;
}

/// A rotation is linear, and its transpose turns the other way. `args` has no x or out.
Tensor turn(const Tensor& x, const RopeArgs& args) {
  RopeArgs call = args;
  call.x = x;
  call.out = empty_like(x);
  if (x.numel() > 0) backend_of(x).rope(call);
  RopeArgs reversed = args;
  reversed.backwards = !args.backwards;
  return record_linear(
      "rope", x, call.out, [&](const Tensor& tangent) { return turn(tangent, args); },
      [reversed](const Tensor& gradient) { return turn(gradient, reversed); });
}

}  // namespace

Rotation ops::checked_rotation(std::string_view op, const Rope& rope, const Tensor& heads) {
  const Tensor& turns = rope.turns;
  if (!turns.defined() || turns.dtype() != DType::u32 || turns.rank() != 1 ||
      !turns.is_contiguous() || !std::isfinite(rope.scale)) {
    fail<ArgumentError>(op,
                        "a rope needs a finite scale and a contiguous u32 vector, not {} and {}",
                        rope.scale, describe(turns));
  }
  check_device(op, heads, turns);
  if (turns.numel() == 0 || 2 * turns.numel() > heads.size(-1)) {
    fail<ShapeError>(op, "a rope of {} pairs does not fit heads of {}", turns.numel(),
                     heads.size(-1));
  }
  return {turns, rope.layout == RopeLayout::interleaved, rope.scale};
}

std::vector<double> rope_frequencies(const RopeConfig& config) {
  check_config(config);
  std::vector<double> frequencies(config.size / 2);
  for (size_t i = 0; i < frequencies.size(); ++i) {
    const auto pair = static_cast<double>(i);
    const double plain = std::pow(config.base, -2 * pair / config.size);
    frequencies[i] = std::lerp(plain, plain / config.factor, slowed_share(config, pair, plain));
    if (!config.divisors.empty()) frequencies[i] /= config.divisors[i];
    if (!std::isfinite(frequencies[i])) {
      fail<ArgumentError>("rope", "the frequency of pair {} overflows", i);
    }
  }
  return frequencies;
}

Rope make_rope(const RopeConfig& config, const Device& device) {
  std::vector<uint32_t> turns;
  for (const double frequency : rope_frequencies(config)) {
    const double fraction = std::fmod(frequency / full_turn, 1);
    turns.push_back(static_cast<uint32_t>(std::llround(std::ldexp(fraction, 32))));
  }
  const bool sharpens = config.scaling == RopeScaling::yarn && config.factor > 1;
  return {Tensor::from(turns, {config.size / 2}, device), config.layout,
          config.attention_factor.value_or(sharpens ? 0.1 * std::log(config.factor) + 1 : 1)};
}

Tensor rope(const Tensor& x, const Tensor& positions, const Rope& rotation,
            std::optional<int64_t> rotated_heads) {
  constexpr std::string_view op = "rope";
  check_floating(op, "x", x);
  if (x.rank() != 4) fail<ShapeError>(op, "x must be (B, T, H, D), not {}", x.shape());
  if (!is_integer(positions.dtype())) {
    fail<ArgumentError>(op, "the positions must be integers, not {}", positions.dtype());
  }
  const Shape tokens = {x.size(0), x.size(1)};
  if (!broadcasts_to(positions.shape(), tokens)) {
    fail<ShapeError>(op, "positions {} do not fit x {}", positions.shape(), x.shape());
  }
  const int64_t heads = rotated_heads.value_or(x.size(2));
  if (heads < 0 || heads > x.size(2)) {
    fail<IndexError>(op, "cannot turn {} of {} heads", heads, x.size(2));
  }
  return turn(x, {.positions = view::broadcast(to(cast(positions, DType::i32), x.device()), tokens),
                  .rotation = checked_rotation(op, rotation, x),
                  .rotated_heads = heads});
}

}  // namespace weft
