// Tensors that ops keep for backward, and dropping them in favour of computing them again.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/storage.h"
#include "weft/autograd.h"

namespace weft::autograd {

struct SavedValue;

class SavedTensor {
 public:
  /// The tensor may be undefined. A result's node is not held: it owns this object.
  explicit SavedTensor(const Tensor& tensor, bool is_result = false);

  /// Throws if the memory has been changed in place since.
  void check(std::string_view op) const;
  /// The tensor in its place in the graph. `owner` is the node of the op that saved it.
  Tensor load(std::string_view op, const std::shared_ptr<GradSlot>& owner) const;

 private:
  std::shared_ptr<SavedValue> value_;
  std::shared_ptr<GradSlot> slot_;
  bool is_result_;
};

/// Returns first(inputs) and drops all that its ops saved. When backward needs any of that,
/// again(inputs) must run the same ops.
Tensor run_without_saving(const TensorFunction& first, TensorFunction again,
                          const std::vector<Tensor>& inputs);

}  // namespace weft::autograd
