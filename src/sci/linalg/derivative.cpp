#include "sci/linalg/derivative.h"

namespace weft::linalg::dense {
namespace {

/// A node of the graph is one tensor, so several results travel through it end to end.
class Packing {
 public:
  explicit Packing(const Tensors& parts) {
    for (const Tensor& part : parts) forms_.emplace_back(part.shape(), part.dtype());
  }

  static Tensor pack(Tensors parts) {
    if (parts.size() == 1) return parts[0];
    for (Tensor& part : parts) part = reshape(part, {part.numel()});
    return concat(parts);
  }

  Tensors unpack(const Tensor& packed) const {
    if (forms_.size() == 1) return {packed};
    Tensors parts;
    int64_t start = 0;
    for (const auto& [shape, dtype] : forms_) {
      const Tensor part = reshape(slice(packed, 0, start, start + shape.numel()), shape);
      parts.push_back(is_complex(dtype) ? part : real(part));
      start += shape.numel();
    }
    return parts;
  }

 private:
  std::vector<std::pair<Shape, DType>> forms_;
};

}  // namespace

Tensors with_derivative(std::string_view op, const Evaluation& at, TangentRule rule) {
  if (!autograd::is_tracked(at.a)) return at.results;
  const Packing packing(at.results);
  const Tensor packed = Packing::pack(at.results);
  Tensors saved = {at.a, packed};
  saved.insert(saved.end(), at.constants.begin(), at.constants.end());

  const auto backward = [packing, rule, count = saved.size()](autograd::Backward& pass) {
    const auto load = [&](int index) {
      return pass.is_differentiated() ? pass.saved(index) : detach(pass.saved(index));
    };
    Evaluation point = {load(0), packing.unpack(load(1))};
    for (size_t i = 2; i < count; ++i) point.constants.push_back(pass.saved(i));
    pass.give_through(1, [&](const Tensors& da) { return Packing::pack(rule(point, da[0])); });
  };
  const auto tangent = [&](const Tensors& da) {
    return Packing::pack(rule({at.a, packing.unpack(packed), at.constants}, da[0]));
  };
  return packing.unpack(autograd::record(packed, {op, {at.a}, saved, backward, tangent}));
}

Tensor complete_tangent(const Tensor& q, const Tensor& dq, const Tensor& rest) {
  if (rest.size(-1) == 0) return dq;
  return concat({dq, -matmul(q, matmul(adjoint(dq), rest))}, -1);
}

}  // namespace weft::linalg::dense
