// An einsum equation as data, and the products that it is lowered to.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "weft/ops/einsum.h"

namespace weft::ops {

/// A label is a letter, or a digit for an axis of the ellipsis. A set has one bit for each.
using Labels = std::string;
using LabelSet = uint64_t;

struct Contraction {
  /// Checks the equation against the shapes.
  Contraction(std::string_view equation, const std::vector<Shape>& shapes);

  static LabelSet set_of(std::string_view labels);
  static bool holds(LabelSet set, char label) { return (set & set_of({&label, 1})) != 0; }
  /// The members of a set, in the order of `labels`.
  static Labels filter(std::string_view labels, LabelSet set);
  static Labels spell(LabelSet set);

  int64_t size_of(char label) const;
  double volume(LabelSet set) const;

  std::vector<Labels> inputs;  // a label for each axis
  /// Of each input, without the labels along which it has size 1.
  std::vector<LabelSet> input_sets;
  Labels output;
  std::array<int64_t, 64> sizes{};
};

/// Searches for a path, or checks the one that is given.
ContractionPath choose_path(const Contraction& contraction, const EinsumOptions& options);

/// Removes a step's operands from the list, and returns them in the step's order.
template <class T>
std::vector<T> remove_step(std::vector<T>& list, const std::vector<int>& step) {
  std::vector<T> taken;
  std::vector<bool> leaves(list.size());
  for (const int position : step) {
    taken.push_back(list[position]);
    leaves[position] = true;
  }
  std::vector<T> others;
  for (size_t i = 0; i < list.size(); ++i) {
    if (!leaves[i]) others.push_back(std::move(list[i]));
  }
  list = std::move(others);
  return taken;
}

/// (batch, M, K) and (batch, K, N) give (batch, M, N).
using BatchedProduct = std::function<Tensor(const Tensor& a, const Tensor& b)>;
/// Such a product with matmul's rules for vectors and broadcast batches.
Tensor over_matrices(std::string_view op, const Tensor& a, const Tensor& b,
                     const BatchedProduct& product);

/// The dtype of a sum of products of `dtype`: integers narrower than 32 bits give i32.
DType product_dtype(DType dtype);
/// The sum of a · b along the last axis, in matmul's dtype. The other axes broadcast. matmul
/// itself would leave its tiles nearly empty.
Tensor sum_of_products(const Tensor& a, const Tensor& b);
/// A sum in which booleans stay booleans.
Tensor sum_or_any(const Tensor& x, const Shape& axes);

}  // namespace weft::ops
