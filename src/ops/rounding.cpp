// Rounding, and the parts of a floating-point number.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/formulas.h"
#include "ops/shared.h"

namespace weft {

using namespace ops;

namespace {

bool holds_whole_numbers(DType dtype) { return is_integer(dtype) || dtype == DType::boolean; }

Tensor to_whole(Formula formula, const Tensor& x) {
  return holds_whole_numbers(x.dtype()) ? positive(x) : apply_formula(formula, {x});
}

double largest_finite(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::f8_e4m3:
      return 448;
    case DType::f8_e5m2:
      return 57344;
    case DType::f16:
      return 65504;
    case DType::bf16:
      return 0x1.FEp127;
    case DType::f32:
      return std::numeric_limits<float>::max();
    default:
      return std::numeric_limits<double>::max();
  }
}

Tensor round_integers(const Tensor& x, int places) {
  const DType compute = compute_dtype(x.dtype());
  const int bits = 8 * static_cast<int>(byte_size(compute)) - (is_signed(compute) ? 1 : 0);
  if (places * std::log2(10.0) > bits) return x * 0;
  uint64_t unit = 1;
  for (int i = 0; i < places; ++i) unit *= 10;
  const auto [units, rest] = divmod(cast(x, compute), unit);
  return cast((units + (rest + (units & 1) > unit / 2)) * unit, x.dtype());
}

/// A kernel would find the neighbour in f32, so this counts in the narrow type's own bits.
Tensor narrow_nextafter(const Tensor& x, const Tensor& towards) {
  const DType unsigned_type = byte_size(x.dtype()) == 1 ? DType::u8 : DType::u16;
  const int sign_bit = byte_size(x.dtype()) == 1 ? 0x80 : 0x8000;
  const auto bits_of = [&](const Tensor& values) {
    const Tensor flat = view::reinterpret(view::contiguous(values), unsigned_type);
    return cast(view::reshape(flat, values.shape()), DType::i32);
  };
  const auto rank_of = [&](const Tensor& bits) {
    return where(bits < sign_bit, bits, sign_bit - bits);
  };
  const Tensor from = rank_of(bits_of(x));
  const Tensor to = rank_of(bits_of(towards));
  const Tensor rank = from + sign(to - from);
  const Tensor size = abs(rank);
  const Tensor bits = where(minimum(rank, from) < 0, size + sign_bit, size);
  const Tensor chosen =
      where(isnan(towards) | (from == to), bits_of(towards), where(isnan(x), bits_of(x), bits));
  return view::reshape(view::reinterpret(cast(chosen, unsigned_type), x.dtype()), chosen.shape());
}

}  // namespace

Tensor floor(const Tensor& x) { return to_whole(Formula::floor, x); }
Tensor ceil(const Tensor& x) { return to_whole(Formula::ceil, x); }
Tensor trunc(const Tensor& x) { return to_whole(Formula::trunc, x); }
Tensor rint(const Tensor& x) { return to_whole(Formula::rint, x); }

Tensor round(const Tensor& x, int decimals) {
  if (holds_whole_numbers(x.dtype())) {
    return decimals >= 0 ? positive(x) : round_integers(x, -std::max(decimals, -100));
  }
  if (decimals == 0) return rint(x);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  if (decimals > 0) return apply_formula(Formula::round, {x, scale, 1});
  return apply_formula(Formula::round,
                       {x, 1, std::min(scale, largest_finite(compute_dtype(x.dtype())))});
}

std::pair<Tensor, Tensor> modf(const Tensor& x) {
  return {apply_formula(Formula::modf, {x}), apply_formula(Formula::trunc, {x})};
}

std::pair<Tensor, Tensor> frexp(const Tensor& x) {
  const Tensor fraction = apply_formula(Formula::frexp, {x});
  const Tensor exponent = Tensor::empty(x.shape(), DType::i32, x.device());
  const Operand operands[] = {x};
  map_into(exponent, Formula::frexp_exponent, operands, compute_dtype(fraction.dtype()));
  return {fraction, exponent};
}

Tensor ldexp(const Operand& x, const Operand& exponent) {
  const Tensor& powers = exponent.tensor;
  if (powers.defined() ? !holds_whole_numbers(powers.dtype()) : !exponent.is_integer) {
    fail<ArgumentError>("ldexp", "the exponent must be an integer, not {}",
                        powers.defined() ? powers.dtype() : DType::f64);
  }
  return apply_formula(Formula::ldexp, {x, exponent});
}

Tensor nextafter(const Operand& x, const Operand& towards) {
  // In a narrow type this is x again, rounded.
  Tensor next = apply_formula(Formula::nextafter, {x, towards});
  if (byte_size(next.dtype()) >= 4 || next.numel() == 0) return next;
  const auto spread = [&](const Operand& operand) {
    Tensor values = empty_like(next);
    map_into(values, Formula::copy, {operand});
    return values;
  };
  const Tensor neighbour = narrow_nextafter(spread(x), spread(towards));
  const auto unchanged = [](const Tensor& change) { return change; };
  return record_linear("nextafter", next, neighbour, unchanged, unchanged);
}

Tensor nan_to_num(const Tensor& x, const NanToNumOptions& options) {
  if (holds_whole_numbers(x.dtype())) return positive(x);
  const double largest = largest_finite(x.dtype());
  const Tensor finite_or_nan =
      apply_formula(Formula::replace_infinite,
                    {x, options.posinf.value_or(largest), options.neginf.value_or(-largest)});
  return apply_formula(Formula::replace_nan, {finite_or_nan, options.nan});
}

}  // namespace weft
