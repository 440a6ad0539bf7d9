#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "backend/gpu/runtime/context.h"

namespace weft::gpu {

/// A tensor with a letter for each axis, as in einsum. It may be undefined.
struct Labelled {
  Tensor* tensor;
  std::string_view axes;
};

/// Where a piece starts along each letter's axis.
class Origin {
 public:
  int64_t& operator[](char letter) { return starts_[letter - 'a']; }
  int64_t operator[](char letter) const { return starts_[letter - 'a']; }

 private:
  std::array<int64_t, 26> starts_{};
};

/// Calls `run` on pieces that each fit a binding, in order, cutting only along the `letters`.
/// During a call the tensors are replaced by their pieces. Nearly always there is one piece.
/// `flops` is the arithmetic of the whole, in proportion to each of those axes: work that is too
/// much for one submission is cut as well.
void in_pieces(const Context& context, const std::vector<Labelled>& tensors,
               std::string_view letters, const std::function<void(const Origin&)>& run,
               double flops = 0);

}  // namespace weft::gpu
