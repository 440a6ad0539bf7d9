// Einstein summation, with NumPy's notation.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weft/tensor.h"

namespace weft {

/// Each step names positions in the list of operands. They leave it, and their product is appended.
using ContractionPath = std::vector<std::vector<int>>;

enum class PathSearch {
  automatic,  ///< optimal up to 8 operands, and greedy beyond
  optimal,    ///< the fewest multiplications; at most 14 operands
  greedy,     ///< each time the pair that shrinks most
  in_order,   ///< from left to right
};

struct EinsumOptions {
  PathSearch search = PathSearch::automatic;
  ContractionPath path;  ///< if it is not empty, there is no search
};

/// As in "bij,bjk->bik". Labels are letters, and "..." stands for axes that broadcast. Without
/// "->", the result has those axes and then the labels that occur once, in ASCII order. A label
/// that repeats within an operand takes a diagonal. Axes of size 1 broadcast. Dtypes are as in
/// matmul, except that one operand that is only rearranged gives a view.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands,
              const EinsumOptions& options = {});

struct ContractionPlan {
  ContractionPath path;
  std::vector<std::string> steps;    ///< the equation of each step
  double multiplications = 0;        ///< along the path
  double naive_multiplications = 0;  ///< in one loop over all labels
  double largest_result = 0;         ///< the elements of the largest result of a step
};

/// What einsum would do with operands of these shapes.
ContractionPlan einsum_path(std::string_view equation, const std::vector<Shape>& shapes,
                            const EinsumOptions& options = {});

}  // namespace weft
