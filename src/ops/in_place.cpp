#include "weft/ops/in_place.h"

#include "core/formulas.h"
#include "ops/shared.h"

namespace weft {

using namespace ops;

namespace {

Tensor checked_source(std::string_view op, const Tensor& destination, const Tensor& source) {
  check_writable(op, destination, source);
  if (!source.defined()) return source;
  if (!broadcasts_to(source.shape(), destination.shape())) {
    fail<ShapeError>(op, "{} does not broadcast to {}", source.shape(), destination.shape());
  }
  if (view::may_overlap(source, destination) && !view::same(source, destination)) {
    return clone(source);
  }
  return source;
}

void update(std::string_view op, Formula formula, const Tensor& destination,
            const Operand& source) {
  check_not_quantized(op, destination.dtype());
  if (source.tensor.defined()) check_not_quantized(op, source.tensor.dtype());
  Operand operands[] = {destination, source};
  operands[1].tensor = checked_source(op, destination, source.tensor);
  const DType dtype = common_dtype(operands, formula_info(formula).domain);
  const DType kept = destination.dtype();
  if (is_complex(dtype) ? !is_complex(kept) : is_floating(dtype) && !is_floating(kept)) {
    fail<ArgumentError>(op, "a result of {} does not fit a destination of {}", dtype,
                        destination.dtype());
  }
  map_into(destination, formula, operands, compute_dtype(dtype));
  storage_of(destination).mark_changed();
}

}  // namespace

void assign(const Tensor& destination, const Operand& source) {
  const Tensor tensor = checked_source("assign", destination, source.tensor);
  if (tensor.defined()) {
    view::copy(view::broadcast(tensor, destination.shape()), destination);
  } else {
    check_not_quantized("fill", destination.dtype());
    const DType dtype = destination.dtype();
    const bool truth = source.number != 0 || source.imaginary != 0;
    if (source.is_complex && !is_complex(dtype) && dtype != DType::boolean) {
      fail<ArgumentError>("fill", "a complex number does not fit a destination of {}", dtype);
    }
    map_into(destination, Formula::copy, {dtype == DType::boolean ? Operand(truth) : source});
  }
  storage_of(destination).mark_changed();
}

void fill(const Tensor& destination, double value) { assign(destination, value); }

void operator+=(const Tensor& destination, const Operand& source) {
  update("+=", Formula::add, destination, source);
}

void operator-=(const Tensor& destination, const Operand& source) {
  update("-=", Formula::subtract, destination, source);
}

void operator*=(const Tensor& destination, const Operand& source) {
  update("*=", Formula::multiply, destination, source);
}

void operator/=(const Tensor& destination, const Operand& source) {
  update("/=", Formula::divide, destination, source);
}

}  // namespace weft
