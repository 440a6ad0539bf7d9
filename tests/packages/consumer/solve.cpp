#include <weft/sci.h>

#include <iostream>

int main() {
  const auto matrix = weft::Tensor::from<float>({2, 0, 1, 4}, {2, 2});
  const auto right = weft::Tensor::from<float>({6, 11}, {2});
  for (const float x : weft::linalg::solve(matrix, right).to_vector()) std::cout << x << " ";
}
