// Rotary position embedding (Su et al., 2021).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "weft/tensor.h"

namespace weft {

/// Which columns of a head form pair i.
enum class RopeLayout {
  halves,       ///< i and i + size / 2, as in transformers
  interleaved,  ///< 2 i and 2 i + 1, as in the paper
};

/// How a model slows its pairs down to reach past the context that it was trained on.
enum class RopeScaling {
  none,
  linear,  ///< every pair, by `factor`
  llama3,  ///< the slow pairs, blending by their frequency
  yarn,    ///< the slow pairs, blending by their index; also sharpens attention
};

struct RopeConfig {
  int64_t size = 0;     ///< the leading columns of a head that turn: even, and at most 65,536
  double base = 10000;  ///< unscaled, pair i turns by base^(-2 i / size) radians a position
  RopeLayout layout = RopeLayout::halves;

  RopeScaling scaling = RopeScaling::none;
  double factor = 1;
  int64_t original_context = 0;  ///< for llama3 and yarn
  /// A pair that makes fewer turns than `slow_turns` in the original context is slowed in full, and
  /// one that makes more than `fast_turns` is left alone. Default: 1 and 4 (llama3) or 32 (yarn).
  std::optional<double> slow_turns, fast_turns;
  bool truncate = true;  ///< yarn rounds the ends of its blend outwards to whole pairs
  /// Multiplies the turned columns. Default: 0.1 ln(factor) + 1 for yarn, and otherwise 1.
  std::optional<double> attention_factor;
  /// None, or one for each pair: divides its frequency further, like GGUF's rope_freqs.weight.
  std::vector<double> divisors;

  bool operator==(const RopeConfig&) const = default;
};

/// Each pair's angle a position, in radians. Throws ArgumentError for a config that is not valid.
std::vector<double> rope_frequencies(const RopeConfig& config);

/// A rotation that is ready to apply. Its angles are fixed-point, so they wrap exactly at any
/// position, and it needs no table that grows with the context.
struct Rope {
  Tensor turns;  ///< (pairs) u32: each pair's angle a position, in 2⁻³² of a full turn
  RopeLayout layout = RopeLayout::halves;
  double scale = 1;  ///< multiplies the turned columns
};

Rope make_rope(const RopeConfig& config, const Device& device = Device::cpu());

/// Turns the heads of x (B, T, H, D) by their integer positions, (B, T) or (T). Only the first
/// `rotated_heads` turn, if that is given, so one call serves the queries and keys of a packed qkv.
Tensor rope(const Tensor& x, const Tensor& positions, const Rope& rotation,
            std::optional<int64_t> rotated_heads = {});

}  // namespace weft
