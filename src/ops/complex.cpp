#include "weft/ops/complex.h"

#include "core/formulas.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"

namespace weft {

using namespace ops;

namespace {

/// The complex dtype for these parts, once they are checked.
DType dtype_for_parts(std::string_view op, const Operand& first, const Operand& second) {
  if (!first.tensor.defined() && !second.tensor.defined()) {
    fail<ArgumentError>(op, "at least one operand must be a tensor");
  }
  const Operand operands[] = {first, second};
  const DType dtype = common_dtype(operands, FormulaDomain::real);
  if (is_complex(dtype)) fail<ArgumentError>(op, "both operands must be real, not {}", dtype);
  return complex_dtype(dtype);
}

/// A complex tensor's real (0) or imaginary (1) parts, unseen by autograd.
Tensor part_of(const Tensor& z, int part) {
  TensorImpl parts = detach(z).impl();
  for (int axis = 0; axis < z.rank(); ++axis) parts.strides[axis] *= 2;
  parts.offset = 2 * parts.offset + part;
  parts.dtype = real_dtype(parts.dtype);
  return Tensor(std::make_shared<TensorImpl>(std::move(parts)));
}

}  // namespace

Tensor real(const Tensor& x) {
  if (!is_complex(x.dtype())) return x;
  return record_linear("real", x, part_of(x, 0), real, [](const Tensor& g) { return g; });
}

Tensor imag(const Tensor& x) {
  if (!is_complex(x.dtype())) return zeros_like(x);
  return record_linear("imag", x, part_of(x, 1), imag,
                       [](const Tensor& g) { return complex(0, g); });
}

Tensor conj(const Tensor& x) {
  if (!is_complex(x.dtype())) return x;
  Tensor result = empty_like(x);
  map_into(result, Formula::conj, {x});
  return record_linear("conj", x, std::move(result), conj, conj);
}

Tensor angle(const Tensor& x) {
  if (!is_complex(x.dtype())) return apply_formula(Formula::atan2, {0, x});
  return apply_formula(Formula::atan2, {imag(x), real(x)});
}

Tensor complex(const Operand& real_part, const Operand& imaginary_part) {
  const DType dtype = dtype_for_parts("complex", real_part, imaginary_part);
  const Tensor& x = real_part.tensor;
  const Tensor& y = imaginary_part.tensor;
  const Tensor& first = x.defined() ? x : y;
  const Tensor& last = y.defined() ? y : x;
  check_device("complex", first, last);
  for (const Tensor& part : {first, last}) check_not_quantized("complex", part.dtype());
  const Shape shape = broadcast_shapes(first.shape(), last.shape());
  Tensor result = Tensor::empty(shape, dtype, first.device());
  map_into(part_of(result, 0), Formula::copy, {real_part});
  map_into(part_of(result, 1), Formula::copy, {imaginary_part});
  if (!any_tracked(x, y)) return result;
  const auto backward = [](Backward& pass) {
    if (pass.wants(0)) pass.give(0, sum_to(real(pass.gradient()), pass.shape(0)));
    if (pass.wants(1)) pass.give(1, sum_to(imag(pass.gradient()), pass.shape(1)));
  };
  const auto tangent = [&](const Tensors& t) {
    const auto or_zero = [](const Tensor& part) { return part.defined() ? part : Operand(0); };
    return broadcast_to(complex(or_zero(t[0]), or_zero(t[1])), shape);
  };
  return record(result,
                {.op = "complex", .inputs = {x, y}, .backward = backward, .tangent = tangent});
}

Tensor polar(const Operand& magnitude, const Operand& radians) {
  const DType dtype = real_dtype(dtype_for_parts("polar", magnitude, radians));
  const Tensor turn = radians.tensor.defined()
                          ? cast(radians.tensor, dtype)
                          : full({}, radians.number, dtype, magnitude.tensor.device());
  return complex(magnitude * cos(turn), magnitude * sin(turn));
}

Tensor view_as_real(const Tensor& x) {
  if (!is_complex(x.dtype())) {
    fail<ArgumentError>("view_as_real", "x must be complex, but is {}", describe(x));
  }
  return record_linear("view_as_real", x, view::as_real(x), view_as_real, view_as_complex);
}

Tensor view_as_complex(const Tensor& parts) {
  if (parts.dtype() != real_dtype(complex_dtype(parts.dtype()))) {
    fail<ArgumentError>("view_as_complex", "the parts must be f32 or f64, not {}", parts.dtype());
  }
  if (parts.rank() == 0 || parts.size(-1) != 2) {
    fail<ShapeError>("view_as_complex", "{} does not end in an axis of 2", parts.shape());
  }
  return record_linear("view_as_complex", parts, view::as_complex(parts), view_as_complex,
                       view_as_real);
}

}  // namespace weft
