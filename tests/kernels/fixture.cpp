#include "kernels/fixture.h"

namespace weft::test {
namespace {

double marker_of(DType dtype) { return is_floating(dtype) ? not_a_number : 77; }

Tensor whole_storage(const Tensor& x) {
  const auto count = static_cast<int64_t>(storage_of(x).bytes() / byte_size(x.dtype()));
  return view::strided(x, {count}, {1}, 0);
}

Tensor like(const Tensor& x, const Tensor& storage) {
  return view::strided(storage, x.shape(), x.strides(), x.offset());
}

// The same view over a copy of the whole storage.
Tensor on_host(const Tensor& x) { return like(x, Readback(whole_storage(x)).result()); }

Tensor marked_on_host(const Shape& shape, DType dtype, Layout layout) {
  Shape stored = shape;
  int64_t offset = 0;
  const bool swapped = layout == Layout::transposed && shape.rank() > 1;
  if (swapped) std::swap(stored[-1], stored[-2]);
  if (layout == Layout::offset || layout == Layout::padded) offset = 3;
  if (layout == Layout::aligned) offset = 8;
  if (layout == Layout::padded || layout == Layout::aligned) stored[-1] += offset;
  if (layout == Layout::spaced) stored[-1] *= 2;
  Shape strides = view::contiguous_strides(stored);
  if (swapped) std::swap(strides[-1], strides[-2]);
  if (layout == Layout::spaced) strides[-1] = 2;
  const Tensor storage = Tensor::empty({stored.numel() + 2 * offset}, dtype);
  view::fill(storage, marker_of(dtype));
  return view::strided(storage, shape, strides, offset);
}

Tensor upload(const Tensor& x, const Device& device) {
  return like(x, view::to_device(whole_storage(x), device));
}

}  // namespace

std::string to_string(Layout layout) {
  constexpr const char* names[] = {"dense", "offset", "padded", "aligned", "transposed", "spaced"};
  return names[static_cast<int>(layout)];
}

Values values_of(const Tensor& x) {
  return x.defined() ? on_host(x).to_vector<double>() : Values{};
}

testing::AssertionResult matches(const Tensor& actual, const Values& expected, double tolerance) {
  const Tensor host = on_host(actual);
  testing::AssertionResult close = is_close(host, Tensor::from(expected, host.shape()), tolerance);
  const Tensor storage = whole_storage(host);
  if (!close || storage.numel() == host.numel()) return close;
  const Tensor markers = Tensor::empty(storage.shape(), storage.dtype());
  view::fill(markers, marker_of(host.dtype()));
  view::fill(host, marker_of(host.dtype()));
  return is_close(storage, markers, 0) << ", outside the view";
}

double tolerance_of(DType dtype) {
  if (dtype == DType::f64) return 1e-12;
  if (dtype == DType::f32) return 1e-5;
  if (dtype == DType::f16) return 1e-3;
  return dtype == DType::bf16 ? 8e-3 : 0;
}

double log_sum_exp(const Values& x) {
  const double peak = *std::max_element(x.begin(), x.end());
  if (peak == -inf) return 0;
  double sum = 0;
  for (const double value : x) sum += std::exp(value - peak);
  return peak + std::log(sum);
}

Values softmax_of(const Values& x) {
  const double total = log_sum_exp(x);
  Values result = x;
  for (double& value : result) value = std::exp(value - total);
  return result;
}

Values row_of(const Values& x, int64_t row, int64_t n) {
  return {x.begin() + row * n, x.begin() + (row + 1) * n};
}

Values norm_of(const Values& x, int64_t n, const RowNorm& norm) {
  const Values gain = norm.gain.defined() ? values_of(norm.gain) : Values(n, 1);
  const Values bias = norm.bias.defined() ? values_of(norm.bias) : Values(n, 0);
  Values result(x.size());
  for (size_t start = 0; start < x.size(); start += n) {
    double mean = 0;
    double variance = 0;
    for (int64_t i = 0; norm.centred && i < n; ++i) mean += x[start + i] / n;
    for (int64_t i = 0; i < n; ++i) variance += std::pow(x[start + i] - mean, 2) / n;
    for (int64_t i = 0; i < n; ++i) {
      result[start + i] =
          (x[start + i] - mean) / std::sqrt(variance + norm.epsilon) * gain[i] + bias[i];
    }
  }
  return result;
}

double dropout_factor(const PhiloxWords& key, double rate, int64_t row, int64_t index) {
  const bool kept = dropout_keeps(philox(index / 8, row, key), index % 8, dropout_threshold(rate));
  return kept ? 1 / (1 - rate) : 0;
}

std::vector<DType> KernelTest::float_dtypes() {
  std::vector<DType> dtypes = {DType::f32, DType::f16, DType::bf16};
  if (device().is_cpu()) dtypes.push_back(DType::f64);
  return dtypes;
}

Tensor KernelTest::tensor(const Values& values, const Shape& shape, DType dtype, Layout layout) {
  const Tensor host = marked_on_host(shape, dtype, layout);
  view::copy(Tensor::from(values, shape), host);
  return upload(host, device());
}

Tensor KernelTest::output(const Shape& shape, DType dtype, Layout layout) {
  return upload(marked_on_host(shape, dtype, layout), device());
}

Tensor KernelTest::input(const Shape& shape, DType dtype, Layout layout, double scale) {
  Values values = random_tensor(shape, ++seed_).to_vector<double>();
  for (double& value : values) value *= scale;
  return tensor(values, shape, dtype, layout);
}

}  // namespace weft::test
