#include "sci/krylov/basis.h"

#include "core/fail.h"
#include "weft/ops/in_place.h"
#include "weft/ops/linear.h"

namespace weft::sparse::krylov {

Tensor random_direction(int64_t length, DType dtype, const Device& device, uint64_t seed) {
  // A stream that no user's data comes from, so the direction is not one of the operator's rows.
  const GeneratorScope scope(Generator(seed, device, 0x4B72796C));
  return cast(normal({length}, 0, 1, DType::f32, device), dtype);
}

Basis::Basis(int64_t capacity, const Tensor& like, std::optional<LinearOperator> weight)
    : rows_(Tensor::empty({capacity, like.numel()}, like.dtype(), like.device())),
      weight_(std::move(weight)) {}

Tensor Basis::append(const Tensor& w) {
  const Tensor scale = scale_of(w);
  Tensor rest = w / scale, weighted;
  const auto measure = [&] {
    weighted = product_like(weight_, rest);
    return sqrt(real(inner_product(rest, weighted)));
  };
  const auto remove_known = [&] {
    Tensor coordinates = conj(matmul(vectors(), conj(weighted)));
    rest = rest - matmul(coordinates, vectors());
    return coordinates;
  };
  Tensor length = measure();
  Tensor least = length * precision_of(w.dtype());
  Tensor known = zeros({0}, w.dtype(), w.device());
  if (size_ > 0) {
    known = remove_known();
    // If the second pass removes much, the first left only rounding errors within the span.
    least = maximum(least, measure() * 0.5);
    known = known + remove_known();
    length = measure();
  }
  if (size_ >= w.numel()) least = length;
  const Tensor nothing_new = length <= least;
  assign((*this)[size_++], rest * where(nothing_new, 0, 1 / length));
  return concat({known, unsqueeze(where(nothing_new, 0, length), 0)}) * scale;
}

Tensor Basis::extend(std::string_view op, const Tensor& w) {
  const auto added = [&](const Tensor& direction) {
    Tensor coordinates = to(append(direction), Device::cpu());
    if (!min(isfinite(coordinates)).item<bool>()) {
      fail<ArgumentError>(op, weight_
                                  ? "a vector is not finite, or the mass is not positive definite"
                                  : "the start or a product is not finite");
    }
    return coordinates;
  };
  const auto is_new = [](const Tensor& coordinates) {
    return real(select(coordinates, 0, -1)).item<double>() > 0;
  };
  Tensor coordinates = added(w);
  if (is_new(coordinates) || size_ > w.numel()) return coordinates;
  for (int tries = 0; tries < 4; ++tries) {
    --size_;
    if (is_new(added(random_direction(w.numel(), w.dtype(), w.device(), ++random_directions_)))) {
      return coordinates;
    }
  }
  fail<ArgumentError>(op, "the mass is singular: it has only {} directions", size_ - 1);
}

Tensor Basis::combinations(const Tensor& coefficients) const {
  const Tensor used = slice(rows_, 0, 0, coefficients.size(0));
  const auto combined = [&](const Tensor& factors) {
    return matmul(to(cast(transpose(factors), rows_.dtype()), rows_.device()), used);
  };
  if (is_complex(rows_.dtype()) || !is_complex(coefficients.dtype())) return combined(coefficients);
  return complex(combined(real(coefficients)), combined(imag(coefficients)));
}

void Basis::shrink(const Tensor& coefficients) {
  const Tensor kept =
      concat({combinations(coefficients), slice(vectors(), 0, coefficients.size(0))});
  size_ = kept.size(0);
  assign(vectors(), kept);
}

}  // namespace weft::sparse::krylov
