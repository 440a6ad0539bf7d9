// One table of differentiable ops, which every check of values and derivatives runs over.
// tests/python/test_ops.py holds the same table in PyTorch.
#pragma once

#include <string>
#include <vector>

#include "weft/autograd.h"

namespace weft::test {

using Tensors = std::vector<Tensor>;

struct OpCase {
  std::string name;
  std::vector<Shape> shapes;
  TensorFunction function;

  /// Seeded N(0, 1) tensors of the shapes, which f32 holds exactly.
  Tensors draw(uint32_t seed, DType dtype, const Device& device = Device::cpu()) const;
};

const std::vector<OpCase>& op_cases();

}  // namespace weft::test
