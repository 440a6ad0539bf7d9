#pragma once

#include "sci/krylov/vectors.h"
#include "weft/random.h"

namespace weft::sparse::krylov {

/// Orthonormal vectors on a device, which grow by Gram-Schmidt done twice.
class Basis {
 public:
  /// For up to `capacity` vectors like `like`, orthonormal under xᴴ weight y.
  Basis(int64_t capacity, const Tensor& like, std::optional<LinearOperator> weight = {});

  int64_t size() const { return size_; }
  Tensor operator[](int64_t i) const { return select(rows_, 0, i); }
  /// As rows.
  Tensor vectors() const { return slice(rows_, 0, 0, size_); }

  /// Adds what is new in w, and returns w's coordinates in the grown basis, without waiting. If
  /// nothing is new, the last coordinate is zero, and so is the added vector.
  Tensor append(const Tensor& w);
  /// The same with the coordinates on the host, where they must be finite. In place of a zero
  /// vector it adds a random direction, if any is left.
  Tensor extend(std::string_view op, const Tensor& w);

  /// As rows, the combinations that the columns of a host matrix make of the first vectors.
  Tensor combinations(const Tensor& coefficients) const;
  /// Replaces the first vectors by such combinations. Any others follow them.
  void shrink(const Tensor& coefficients);

 private:
  Tensor rows_;
  std::optional<LinearOperator> weight_;
  int64_t size_ = 0;
  uint64_t random_directions_ = 0;
};

/// The same for one seed on every device.
Tensor random_direction(int64_t length, DType dtype, const Device& device, uint64_t seed);

}  // namespace weft::sparse::krylov
