// What the launchers share.
#pragma once

#include <algorithm>
#include <bit>

#include "backend/gpu/launchers/launchers.h"
#include "backend/gpu/shader/launch.h"
#include "backend/gpu/shader/pieces.h"
#include "core/philox.h"

namespace weft::gpu {

constexpr Vectors quads = {4};
constexpr Vectors octets = {8};

/// About how many workgroups keep a large GPU busy. WebGPU does not tell its size.
constexpr int64_t groups_to_fill_gpu = 132;

/// The power of two from `least` to `most` that is nearest above `wanted`.
inline int64_t power_of_two(int64_t wanted, int64_t least, int64_t most) {
  return std::clamp<int64_t>(std::bit_ceil(static_cast<uint64_t>(wanted)), least, most);
}

/// 0 for an undefined tensor.
inline int64_t bytes_in(const Tensor& x) {
  return x.defined() ? static_cast<int64_t>(byte_size(x.dtype(), x.numel())) : 0;
}

inline int64_t most_threads(const Context& context) {
  return context.capabilities.limits().workgroup_threads >= 1024 ? 1024 : 256;
}

/// What kernels/include/dropout.wgsl needs.
inline Launch& add_dropout(Launch& launch, const DropoutMask& mask) {
  launch.input("dropout_key", mask.key);
  if (!mask.key.defined()) return launch;
  return launch.define("KEY_HAS_START", mask.key.numel() > 4)
      .integer("drop_below", dropout_threshold(mask.rate))
      .real("keep_scale", mask.rate < 1 ? 1 / (1 - mask.rate) : 0);
}

/// What kernels/include/rotation.wgsl needs.
inline Launch& add_rotation(Launch& launch, const Rotation& rotation) {
  launch.input("turns", rotation.turns, quads);
  if (!rotation.turns.defined()) return launch;
  return launch.define("INTERLEAVED", rotation.interleaved).real("rotation_scale", rotation.scale);
}

/// Runs a kernel that is built on kernels/include/row_team.wgsl.
void run_by_rows(const Context& context, Launch& launch, int64_t rows, int64_t columns);

}  // namespace weft::gpu
