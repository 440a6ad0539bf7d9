// Fourier transforms.
#include "weft/sci/fft.h"

#include "array_like.h"
#include "binding.h"

namespace weft::python {
namespace {

constexpr Row<Tensor(const Tensor&, const fft::Options&)> line_transforms[] = {
    {"fft", fft::fft},     {"ifft", fft::ifft}, {"rfft", fft::rfft},
    {"irfft", fft::irfft}, {"hfft", fft::hfft}, {"ihfft", fft::ihfft},
};

constexpr Row<Tensor(const Tensor&, const fft::GridOptions&)> grid_transforms[] = {
    {"fft2", fft::fft2},   {"ifft2", fft::ifft2},   {"rfft2", fft::rfft2}, {"irfft2", fft::irfft2},
    {"hfft2", fft::hfft2}, {"ihfft2", fft::ihfft2}, {"fftn", fft::fftn},   {"ifftn", fft::ifftn},
    {"rfftn", fft::rfftn}, {"irfftn", fft::irfftn}, {"hfftn", fft::hfftn}, {"ihfftn", fft::ihfftn},
};

constexpr Row<Tensor(const Tensor&, const std::optional<Shape>&)> spectrum_shifts[] = {
    {"fftshift", fft::fftshift}, {"ifftshift", fft::ifftshift}};

constexpr Row<Tensor(int64_t, double, DType, const Device&)> frequency_lists[] = {
    {"fftfreq", fft::fftfreq}, {"rfftfreq", fft::rfftfreq}};

using NormName = std::optional<std::string_view>;

fft::Norm transform_norm(const char* function, NormName name) {
  if (!name || name == "backward") return fft::Norm::backward;
  if (name == "ortho") return fft::Norm::ortho;
  if (name == "forward") return fft::Norm::forward;
  fail<ArgumentError>(function, "norm must be backward, ortho or forward, not '{}'", *name);
}

const Family fft_family("fft", [](nb::module_& module) {
  for (const auto& row : line_transforms) {
    const auto call = [&row](const ArrayLike& x, std::optional<int64_t> n, int axis,
                             NormName norm) {
      return row.function(x, {n, axis, transform_norm(row.name, norm)});
    };
    module.def(row.name, call, "x"_a, "n"_a = nb::none(), "axis"_a = -1, "norm"_a = nb::none(),
               no_gil);
  }
  for (const auto& row : grid_transforms) {
    const auto call = [&row](const ArrayLike& x, const std::optional<Shape>& s,
                             const std::optional<Shape>& axes, NormName norm) {
      return row.function(x, {s, axes, transform_norm(row.name, norm)});
    };
    module.def(row.name, call, "x"_a, "s"_a = nb::none(), "axes"_a = nb::none(),
               "norm"_a = nb::none(), no_gil);
  }
  for (const auto& row : spectrum_shifts) {
    const auto call = [&row](const ArrayLike& x, const std::optional<Shape>& axes) {
      return row.function(x, axes);
    };
    module.def(row.name, call, "x"_a, "axes"_a = nb::none(), no_gil);
  }
  for (const auto& row : frequency_lists) {
    const auto call = [&row](int64_t n, double spacing, std::optional<DType> dtype,
                             const std::optional<Device>& device) {
      return row.function(n, spacing, dtype.value_or(DType::f32), device.value_or(Device::cpu()));
    };
    module.def(row.name, call, "n"_a, "d"_a = 1.0, nb::kw_only(), "dtype"_a = nb::none(),
               "device"_a = nb::none(), no_gil);
  }
  module.def("next_fast_len", fft::next_fast_len, "target"_a, "real"_a = false);
});

}  // namespace
}  // namespace weft::python
