#include "sci/krylov/spectrum.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"

namespace weft::sparse::krylov {

Tensor as_indices(const std::vector<int32_t>& places) {
  return Tensor::from(places, {std::ssize(places)});
}

Search::Search(std::string_view op, const LinearOperator& a, const SpectrumOptions& options)
    : which_(options.which), count_(options.count), tolerance_(options.tolerance) {
  const int64_t n = a.shape()[1];
  if (count_ < 1 || count_ > n)
    fail<ArgumentError>(op, "k must be from 1 to {}, not {}", n, count_);
  basis_size_ = std::min(options.basis_size.value_or(std::max<int64_t>(2 * count_ + 1, 20)), n);
  if (basis_size_ <= count_ && basis_size_ < n) {
    fail<ArgumentError>(op, "a basis of {} vectors is too small for k = {}", basis_size_, count_);
  }
  max_restarts_ = options.max_restarts.value_or(10 * n);
  if (max_restarts_ < 0 || !(tolerance_ >= 0)) {
    fail<ArgumentError>(op, "the tolerance and the iteration limit must not be negative");
  }
  start_ = in_working_dtype(
      a, options.start.defined()
             ? checked_vector(op, "the start", options.start, n)
             : random_direction(n, DType::f32, a.device().value_or(Device::cpu()), 0));
}

double Search::merit(std::complex<double> value) const {
  const double imaginary = is_complex(start_.dtype()) ? value.imag() : std::abs(value.imag());
  switch (which_) {
    case Which::largest_magnitude:
      return std::abs(value);
    case Which::smallest_magnitude:
      return -std::abs(value);
    case Which::largest_imaginary:
      return imaginary;
    case Which::smallest_imaginary:
      return -imaginary;
    case Which::smallest_real:
      return -value.real();
    default:
      return value.real();
  }
}

std::vector<int32_t> Search::ranking(const Tensor& values) const {
  const auto numbers = values.to_vector<std::complex<double>>();
  std::vector<int32_t> places(numbers.size());
  std::iota(places.begin(), places.end(), 0);
  if (which_ == Which::both_ends) {
    const auto last = static_cast<int32_t>(places.size()) - 1;
    for (int32_t& place : places) place = place % 2 == 0 ? last - place / 2 : place / 2;
  } else {
    std::ranges::stable_sort(places, {}, [&](int32_t place) { return -merit(numbers[place]); });
  }
  return places;
}

std::vector<int32_t> Search::converged(const std::vector<int32_t>& ranking, const Tensor& values,
                                       const Tensor& residuals) const {
  const std::vector<double> sizes = abs(values).to_vector<double>();
  const std::vector<double> errors = abs(residuals).to_vector<double>();
  // Products carry errors of this size, so no residual can be relied on below it.
  const double noise = precision_of(start_.dtype()) * std::ranges::max(sizes);
  std::vector<int32_t> places(ranking.begin(), ranking.begin() + count_);
  std::erase_if(places,
                [&](int32_t i) { return errors[i] > std::max(tolerance_ * sizes[i], noise); });
  return places;
}

std::optional<SolverStatus> Search::ending(const std::vector<int32_t>& converged,
                                           int64_t restarts) const {
  if (std::ssize(converged) == count_) return SolverStatus::converged;
  return restarts < max_restarts_ ? std::nullopt : std::optional(SolverStatus::iteration_limit);
}

Tensor Search::delivered(const Tensor& values) const {
  const DType part = real_dtype(start_.dtype());
  return to(cast(values, is_complex(values.dtype()) ? complex_dtype(part) : part), start_.device());
}

}  // namespace weft::sparse::krylov
