// Distributions of one number.
#include <utility>

#include "core/rounding.h"
#include "ops/shared.h"
#include "sci/random/request.h"
#include "weft/sci/random.h"

namespace weft::random {
namespace {

/// No gradient flows to a shape, and dropping one silently would mislead.
Operand shape_parameter(const Request& request, std::string_view name, const Operand& shape,
                        double factor = 1, const Domain& domain = above_zero) {
  if (ops::any_tracked(shape.tensor)) {
    fail<UnsupportedError>(request.op, "draws have no derivative in {}; detach it", name);
  }
  request.check(name, shape, domain);
  if (shape.tensor.defined())
    return factor == 1 ? request.real(shape) : request.real(shape) * factor;
  if (!request.device().is_cpu() && shape.number != 0) {
    request.check(name, shape, {1e-37, 1e38, "from 1e-37 to 1e38 on a GPU"});
  }
  return shape.number * factor;
}

Tensor located(std::string_view op, Law law, const Operand& location, const Operand& scale,
               const Draw& draw) {
  const Request request(op, draw, {location, scale});
  request.check("the location", location, any_real);
  request.check("the scale", scale, zero_or_more);
  return request.scaled(law, request.size(), request.real(location), request.real(scale));
}

/// Orders every integer of 64 bits, with or without a sign.
using WideInteger = std::pair<bool, uint64_t>;  // whether it is at least 0, and its bits

std::vector<WideInteger> wide_values(const Operand& bound, const Shape& shape) {
  if (!bound.tensor.defined()) return {{bound.number >= 0, bound.integer_bits}};
  std::vector<WideInteger> values;
  const Tensor host = view::broadcast(view::to_device(bound.tensor, Device::cpu()), shape);
  for (const int64_t value : host.to_vector<int64_t>()) {
    values.emplace_back(value >= 0 || !is_signed(host.dtype()), value);
  }
  return values;
}

std::string integer_text(WideInteger value) {
  return value.first ? message("{}", value.second) : message("-{}", 0 - value.second);
}

bool holds(DType dtype, WideInteger value) {
  if (!value.first && !is_signed(dtype)) return false;
  const size_t bits =
      dtype == DType::boolean ? 1 : 8 * byte_size(dtype) - (is_signed(dtype) ? 1 : 0);
  return bits == 64 || (value.first ? value.second : ~value.second) >> bits == 0;
}

/// Checks the bounds of `integers`, and gives the dtype that holds them.
DType dtype_for_bounds(const Request& request, const Operand& low, const Operand& high,
                       bool endpoint, std::optional<DType> wanted) {
  if (!request.checks(low) || !request.checks(high)) return wanted.value_or(DType::i32);
  const Shape shape = broadcast_shapes(low.tensor.defined() ? low.tensor.shape() : Shape(),
                                       high.tensor.defined() ? high.tensor.shape() : Shape());
  const std::vector<WideInteger> lows = wide_values(low, shape);
  const std::vector<WideInteger> highs = wide_values(high, shape);
  WideInteger least = lows[0];
  WideInteger most = lows[0];
  for (size_t i = 0; i < std::max(lows.size(), highs.size()); ++i) {
    const WideInteger from = lows[i % lows.size()];
    WideInteger to = highs[i % highs.size()];
    if (to < from || (to == from && !endpoint)) {
      fail<ArgumentError>(request.op, "there is no integer from {} up to {}", integer_text(from),
                          integer_text(to));
    }
    if (!endpoint) to = {to.first && to.second != 0, to.second - 1};
    least = std::min(least, from);
    most = std::max(most, to);
  }
  const auto fits = [&](DType dtype) { return holds(dtype, least) && holds(dtype, most); };
  const DType dtype = wanted.value_or(fits(DType::i32) ? DType::i32 : DType::i64);
  if (!fits(dtype)) {
    fail<ArgumentError>(request.op, "{} does not hold the integers from {} to {}", dtype,
                        integer_text(least), integer_text(most));
  }
  return dtype;
}

}  // namespace

Tensor bits(const Draw& draw) {
  const Request request("bits", draw, {});
  const int64_t count = request.size().numel();
  const bool wide = request.engine().host_stream() != nullptr;
  const DType dtype = wide ? DType::u64 : DType::u32;
  if (draw.dtype.value_or(dtype) != dtype) {
    fail<ArgumentError>("bits", "the engine gives {}, not {}", dtype, *draw.dtype);
  }
  const Tensor words =
      request.sample(Law::bits, wide ? Shape{count, 1} : Shape{ceil_div(count, 4), 4}, dtype);
  return reshape(slice(flatten(words), 0, 0, count), request.size());
}

Tensor uniform(const Operand& low, const Operand& high, const Draw& draw) {
  const Request request("uniform", draw, {low, high});
  const bool numbers = !low.tensor.defined() && !high.tensor.defined();
  const Operand start = request.real(low);
  const Operand width = numbers ? Operand(high.number - low.number) : request.real(high) - start;
  request.check("high - low", width, zero_or_more);
  return request.scaled(Law::uniform, request.size(), start, width);
}

Tensor normal(const Operand& location, const Operand& scale, const Draw& draw) {
  return located("normal", Law::normal, location, scale, draw);
}

Tensor exponential(const Operand& scale, const Draw& draw) {
  return located("exponential", Law::exponential, 0, scale, draw);
}

Tensor laplace(const Operand& location, const Operand& scale, const Draw& draw) {
  return located("laplace", Law::laplace, location, scale, draw);
}

Tensor gamma(const Operand& shape, const Operand& scale, const Draw& draw) {
  const Request request("gamma", draw, {shape, scale});
  request.check("the scale", scale, zero_or_more);
  return request.scaled(Law::gamma, request.size(), 0, request.real(scale),
                        shape_parameter(request, "the shape", shape, 1, zero_or_more));
}

Tensor beta(const Operand& a, const Operand& b, const Draw& draw) {
  const Request request("beta", draw, {a, b});
  return request.sample(Law::beta, request.size(), request.real_dtype(),
                        shape_parameter(request, "a", a), shape_parameter(request, "b", b));
}

Tensor chisquare(const Operand& freedom, const Draw& draw) {
  const Request request("chisquare", draw, {freedom});
  return request.scaled(Law::gamma, request.size(), 0, 2,
                        shape_parameter(request, "df", freedom, 0.5));
}

Tensor standard_t(const Operand& freedom, const Draw& draw) {
  const Request request("standard_t", draw, {freedom});
  return request.sample(Law::t, request.size(), request.real_dtype(),
                        shape_parameter(request, "df", freedom, 0.5));
}

Tensor f(const Operand& numerator_freedom, const Operand& denominator_freedom, const Draw& draw) {
  const Request request("f", draw, {numerator_freedom, denominator_freedom});
  return request.sample(Law::f, request.size(), request.real_dtype(),
                        shape_parameter(request, "dfnum", numerator_freedom, 0.5),
                        shape_parameter(request, "dfden", denominator_freedom, 0.5));
}

Tensor integers(const Operand& low, const Operand& high, const Draw& draw, bool endpoint) {
  const Request request("integers", draw, {low, high});
  if (draw.dtype && !is_integer(*draw.dtype) && *draw.dtype != DType::boolean) {
    fail<ArgumentError>("integers", "the dtype must be an integer or bool, not {}", *draw.dtype);
  }
  const Operand lowest = request.whole("low", low);
  Operand highest = request.whole("high", high);
  const DType dtype =
      dtype_for_bounds(request, low.tensor.defined() ? low : lowest,
                       high.tensor.defined() ? high : highest, endpoint, draw.dtype);
  if (!endpoint && highest.tensor.defined()) {
    highest = cast(highest.tensor, highest.tensor.device().is_cpu() ? DType::i64 : DType::i32) - 1;
  } else if (!endpoint) {
    --highest.integer_bits;
  }
  return request.sample(Law::integers, request.size(), dtype, lowest, highest);
}

Tensor bernoulli(const Operand& p, const Draw& draw) {
  const Request request("bernoulli", draw, {p});
  request.check("p", p, probability);
  const DType dtype = draw.dtype.value_or(DType::boolean);
  ops::check_not_quantized("bernoulli", dtype);
  return cast(request.sample(Law::bernoulli, request.size(), DType::boolean, request.real(p)),
              dtype);
}

Tensor poisson(const Operand& rate, const Draw& draw) {
  const Request request("poisson", draw, {rate});
  const double most = request.check("the rate", rate, {0, 9.2e18, "from 0 to 9.2e18"});
  return request.sample(Law::poisson, request.size(),
                        request.whole_dtype(most + 10 * std::sqrt(most) + 20), request.real(rate));
}

Tensor binomial(const Operand& trials, const Operand& p, const Draw& draw) {
  const Request request("binomial", draw, {trials, p});
  request.check("p", p, probability);
  const double most = request.check("n", trials, {0, 9.2e18, "from 0 to 9.2e18"});
  return request.sample(Law::binomial, request.size(), request.whole_dtype(most),
                        request.whole("n", trials), request.real(p));
}

}  // namespace weft::random
