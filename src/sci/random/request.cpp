#include "sci/random/request.h"

#include "ops/shared.h"
#include "weft/ops/reduce.h"

namespace weft::random {
namespace {

Device device_for(const Draw& draw, std::initializer_list<Operand> parameters,
                  std::initializer_list<Tensor> others) {
  if (draw.device) return *draw.device;
  for (const Operand& x : parameters) {
    if (x.tensor.defined() && !x.tensor.device().is_cpu()) return x.tensor.device();
  }
  for (const Tensor& x : others) {
    if (!x.device().is_cpu()) return x.device();
  }
  return draw.engine ? draw.engine->device() : Device::cpu();
}

/// A parameter with a value for each of the draws, which are numbered in row-major order.
Operand flat_parameter(const Operand& parameter, const Shape& shape, const Device& device) {
  if (!parameter.tensor.defined()) return parameter;
  const Tensor spread = view::broadcast(view::to_device(parameter.tensor, device), shape);
  return view::reshape(spread, {shape.numel()});
}

}  // namespace

Request::Request(std::string_view name, const Draw& draw, std::initializer_list<Operand> parameters,
                 const Shape& batch, std::initializer_list<Tensor> others)
    : op(name),
      draw_(draw),
      device_(device_for(draw, parameters, others)),
      engine_(draw.engine ? *draw.engine : Engine(default_generator(device_))),
      size_(batch),
      prefers_f64_(engine_.host_stream() != nullptr) {
  const auto note = [&](DType dtype) {
    ops::check_not_quantized(op, dtype);
    if (is_complex(dtype)) fail<ArgumentError>(op, "parameters must be real, not {}", dtype);
    prefers_f64_ |= dtype == DType::f64;
  };
  for (const Tensor& x : others) note(x.dtype());
  for (const Operand& x : parameters) {
    if (x.is_complex) note(DType::c128);
    if (!x.tensor.defined()) continue;
    note(x.tensor.dtype());
    try {
      size_ = broadcast_shapes(size_, x.tensor.shape());
    } catch (const ShapeError&) {
      fail<ShapeError>(op, "parameters of shapes {} and {} do not broadcast", size_,
                       x.tensor.shape());
    }
  }
  if (draw.size && !ops::broadcasts_to(size_, *draw.size)) {
    fail<ShapeError>(op, "parameters of shape {} do not broadcast to the size {}", size_,
                     *draw.size);
  }
  size_ = draw.size.value_or(size_);
  static_cast<void>(size_.numel());  // refuses a negative size
}

Shape Request::size_with(std::initializer_list<int64_t> axes) const {
  Shape shape = size_;
  for (const int64_t axis : axes) shape.push_back(axis);
  return shape;
}

DType Request::real_dtype() const {
  const DType dtype =
      draw_.dtype.value_or(prefers_f64_ && device_.is_cpu() ? DType::f64 : DType::f32);
  if (!is_floating(dtype)) fail<ArgumentError>(op, "the dtype must be floating, not {}", dtype);
  return dtype;
}

DType Request::working_dtype() const {
  if (draw_.dtype && is_floating(*draw_.dtype)) return compute_dtype(*draw_.dtype);
  // Whole numbers take their parameters as exactly as the device can.
  const bool wide = prefers_f64_ || draw_.dtype.has_value();
  return wide && device_.is_cpu() ? DType::f64 : DType::f32;
}

DType Request::whole_dtype(double largest) const {
  const DType dtype = draw_.dtype.value_or(largest > INT32_MAX ? DType::i64 : DType::i32);
  if (!is_integer(dtype)) fail<ArgumentError>(op, "the dtype must be an integer, not {}", dtype);
  const int bits = 8 * static_cast<int>(byte_size(dtype)) - (is_signed(dtype) ? 1 : 0);
  if (largest > std::ldexp(1, bits) - 1) {
    fail<ArgumentError>(op, "results may reach {:.0f}, which {} does not hold", largest, dtype);
  }
  if (largest > INT32_MAX && !device_.is_cpu()) {
    fail<UnsupportedError>(op, "results may reach {:.0f}, and i64 is not available on {}", largest,
                           device_.info().id);
  }
  return dtype;
}

bool Request::checks(const Operand& parameter) const {
  const Tensor& x = parameter.tensor;
  return !x.defined() || (x.numel() > 0 && (draw_.checks_tensors || x.device().is_cpu()));
}

double Request::check(std::string_view name, const Operand& parameter, const Domain& domain) const {
  if (!checks(parameter)) return 0;
  std::vector<double> extremes = {parameter.number};
  if (parameter.tensor.defined()) {
    Tensor x = detach(parameter.tensor);
    if (!x.device().is_cpu() && byte_size(x.dtype()) == 8) x = cast(x, DType::f32);
    extremes = stack({min(x), max(x)}).to_vector<double>();
  }
  for (const double value : extremes) {
    if (!(value >= domain.low && value <= domain.high)) {
      fail<ArgumentError>(op, "{} must be {}, not {}", name, domain.text, value);
    }
  }
  return extremes.back();
}

Operand Request::real(const Operand& parameter) const {
  const Tensor& x = parameter.tensor;
  if (!x.defined()) return parameter.number;
  // Narrowing first keeps 64 bits away from a GPU.
  return x.device().is_cpu() ? to(cast(x, working_dtype()), device_)
                             : cast(to(x, device_), working_dtype());
}

Operand Request::whole(std::string_view name, const Operand& parameter) const {
  const Tensor& x = parameter.tensor;
  const double number = parameter.number;
  if (x.defined() && is_floating(x.dtype())) {
    fail<ArgumentError>(op, "{} must be integers, not {}", name, x.dtype());
  }
  if (x.defined() && kernel_device().is_cpu()) return to(x, Device::cpu());
  if (x.defined()) return to(byte_size(x.dtype()) < 8 ? x : cast(x, DType::u32), device_);
  if (parameter.is_integer) return parameter;
  if (number != std::floor(number) || std::abs(number) >= 0x1p63) {
    fail<ArgumentError>(op, "{} must be an integer of 64 bits, not {}", name, number);
  }
  return static_cast<int64_t>(number);
}

Tensor Request::sample(Law law, const Shape& shape, DType dtype, const Operand& a, const Operand& b,
                       const Tensor& tree) const {
  if (byte_size(dtype) == 8 && !device_.is_cpu()) {
    fail<UnsupportedError>(op, "{} is not available on {}", dtype, device_.info().id);
  }
  const Shape flat = law == Law::bits ? shape : Shape{shape.numel()};
  if (flat[0] > int64_t{1} << 32) {
    fail<UnsupportedError>(op, "{} draws are more than the 2^32 of one call", flat[0]);
  }
  HostStream* const stream = engine_.host_stream();
  const Device place = kernel_device();
  const Tensor result = Tensor::empty(shape, dtype, place);
  if (result.numel() > 0) {
    const Tensor key =
        stream != nullptr ? Tensor() : view::to_device(engine_.counter()->next_key(), place);
    sci::run_kernel(place, Sampler{law, engine_.algorithm(), key, stream,
                                   flat_parameter(a, shape, place), flat_parameter(b, shape, place),
                                   tree.defined() ? view::to_device(tree, place) : tree,
                                   view::reshape(result, flat)});
  }
  return view::to_device(result, device_);
}

Tensor Request::scaled(Law law, const Shape& shape, const Operand& offset, const Operand& scale,
                       const Operand& a) const {
  const DType dtype = real_dtype();
  const bool numbers = !offset.tensor.defined() && !scale.tensor.defined();
  const DType drawn = numbers ? dtype : working_dtype();
  Tensor standard;
  // These are the draws of weft::uniform and weft::normal, four to a block.
  if (engine_.algorithm() == Algorithm::philox && dtype != DType::f64 &&
      (law == Law::uniform || law == Law::normal) && shape.numel() > 0) {
    standard = Tensor::empty(shape, drawn, device_);
    device_.backend().random({law == Law::uniform ? Distribution::uniform : Distribution::normal,
                              view::to_device(engine_.counter()->next_key(), device_),
                              numbers ? offset.number : 0, numbers ? scale.number : 1,
                              view::reshape(standard, {shape.numel()})});
    if (numbers) return standard;
  } else {
    standard = sample(law, shape, working_dtype(), a);
  }
  // Not fused, so that a host engine's results round as NumPy's do.
  if (scale.tensor.defined() || scale.number != 1) standard = standard * scale;
  if (offset.tensor.defined() || offset.number != 0) standard = standard + offset;
  return cast(standard, dtype);
}

}  // namespace weft::random
