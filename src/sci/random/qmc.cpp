#include "weft/sci/qmc.h"

#include <bit>
#include <boost/random/detail/sobol_table.hpp>

#include "backend/cpu/convert.h"
#include "backend/cpu/thread_pool.h"
#include "ops/shared.h"
#include "sci/random/request.h"
#include "sci/random/variates.h"
#include "weft/ops/creation.h"

namespace weft::qmc {
namespace {

using SobolTable = boost::random::detail::qrng_tables::sobol;
constexpr int point_digits = 32;
constexpr int64_t primes_below_65536 = 6542;  // so that a GPU can multiply two digits

/// The words that scramble a sequence.
random::Engine scrambler(const SequenceOptions& options) {
  return {random::Algorithm::pcg64, options.scramble.value_or(0)};
}

std::array<uint32_t, point_digits> sobol_directions(int64_t axis) {
  std::array<uint32_t, point_digits> v{};
  const unsigned polynomial = axis == 0 ? 1 : SobolTable::polynomial(axis - 1);
  const int degree = static_cast<int>(std::bit_width(polynomial)) - 1;
  for (int j = 0; j < point_digits; ++j) {
    if (axis == 0 || j < degree) {
      v[j] = (axis == 0 ? 1U : SobolTable::minit(axis - 1, j)) << (31 - j);
      continue;
    }
    v[j] = v[j - degree] >> degree;
    for (int back = 1; back <= degree; ++back) {
      if ((polynomial >> (degree - back) & 1) != 0) v[j] ^= v[j - back];
    }
  }
  return v;
}

/// Multiplies each by one random matrix, in which a digit affects itself and those after it.
void scramble_directions(std::span<uint32_t> directions, random::HostStream& words) {
  std::array<uint32_t, point_digits> columns{};
  for (int bit = 0; bit < point_digits; ++bit) {
    columns[bit] = 1U << bit | (words.next32() & ((1U << bit) - 1));
  }
  for (uint32_t& direction : directions) {
    uint32_t rest = std::exchange(direction, 0);
    for (; rest != 0; rest &= rest - 1) direction ^= columns[std::countr_zero(rest)];
  }
}

uint32_t prime_after(uint32_t number) {
  for (uint32_t divisor = 2, candidate = number + 1;; ++divisor) {
    if (divisor * divisor > candidate) return candidate;
    if (candidate % divisor != 0) continue;
    ++candidate;
    divisor = 1;
  }
}

void check_sequence(std::string_view op, int64_t count, int64_t dimensions, int64_t most,
                    const SequenceOptions& options) {
  if (dimensions < 0 || dimensions > most) {
    fail<ArgumentError>(op, "there may be from 0 to {} dimensions, not {}", most, dimensions);
  }
  if (count < 0 || options.first < 0 || count > (int64_t{1} << point_digits) - options.first) {
    fail<ArgumentError>(op, "{} points from number {} are outside the sequence's 2^32", count,
                        options.first);
  }
  if (options.dtype != DType::f32 && options.dtype != DType::f64) {
    fail<ArgumentError>(op, "the dtype must be f32 or f64, not {}", options.dtype);
  }
  if (options.dtype == DType::f64 && !options.device.is_cpu()) {
    fail<UnsupportedError>(op, "f64 is not available on {}", options.device.info().id);
  }
}

Tensor points_from(const std::vector<uint32_t>& table, bool halton, const Shape& shape,
                   const SequenceOptions& options) {
  Tensor result = Tensor::empty(shape, options.dtype, options.device);
  if (result.numel() == 0) return result;
  const Tensor axes = Tensor::from(table, {shape[1], std::ssize(table) / shape[1]}, options.device);
  sci::run_kernel(options.device, Points{axes, halton, options.first, result});
  return result;
}

uint32_t sobol_bits(const uint32_t* axis, uint32_t number) {
  uint32_t bits = axis[point_digits];
  for (uint32_t rest = number ^ number >> 1; rest != 0; rest &= rest - 1) {
    bits ^= axis[std::countr_zero(rest)];
  }
  return bits;
}

double halton_coordinate(const uint32_t* axis, uint32_t number) {
  const uint32_t base = axis[0];
  double x = 0;
  double weight = 1;
  for (int digit = 0; digit < point_digits && (number != 0 || weight > 1e-9); ++digit) {
    weight /= base;
    x += (number % base * axis[2 * digit + 1] + axis[2 * digit + 2]) % base * weight;
    number /= base;
  }
  return x;
}

}  // namespace

void Points::on_cpu() const {
  const int64_t dimensions = out.size(1);
  const int64_t width = table.size(1);
  const uint32_t* const axes = host_pointer<uint32_t>(table);
  // f32 must not round a point up, and so perhaps to 1.
  const bool narrow = out.dtype() == DType::f32;
  const uint32_t kept_bits = narrow ? 0xFFFFFF00 : 0xFFFFFFFF;
  const double largest = 1 - (narrow ? 0x1p-24 : 0x1p-53);
  const cpu::Line line = cpu::line_of(view::reshape(out, {out.numel()}));
  cpu::parallel_chunks(out.numel(), [&](int64_t start, int64_t count) {
    double values[cpu::chunk_size];
    for (int64_t i = 0; i < count; ++i) {
      const uint32_t* const axis = axes + (start + i) % dimensions * width;
      const auto number = static_cast<uint32_t>(first + (start + i) / dimensions);
      values[i] = halton ? std::min(halton_coordinate(axis, number), largest)
                         : (sobol_bits(axis, number) & kept_bits) * 0x1p-32;
    }
    cpu::store(values, count, line.from(start));
  });
}

Tensor sobol(int64_t count, int64_t dimensions, const SequenceOptions& options) {
  check_sequence("sobol", count, dimensions, SobolTable::max_dimension, options);
  const random::Engine engine = scrambler(options);
  std::vector<uint32_t> table;
  for (int64_t axis = 0; axis < dimensions; ++axis) {
    std::array directions = sobol_directions(axis);
    if (options.scramble) scramble_directions(directions, *engine.host_stream());
    table.insert(table.end(), directions.begin(), directions.end());
    table.push_back(options.scramble ? engine.host_stream()->next32() : 0);
  }
  return points_from(table, false, {count, dimensions}, options);
}

Tensor halton(int64_t count, int64_t dimensions, const SequenceOptions& options) {
  check_sequence("halton", count, dimensions, primes_below_65536, options);
  const random::Engine engine = scrambler(options);
  random::Variates next(*engine.host_stream());
  std::vector<uint32_t> table;
  uint32_t base = 1;
  for (int64_t axis = 0; axis < dimensions; ++axis) {
    table.push_back(base = prime_after(base));
    for (int digit = 0; digit < point_digits; ++digit) {
      table.push_back(options.scramble ? 1 + next.up_to(base - 2) : 1);
      table.push_back(options.scramble ? next.up_to(base - 1) : 0);
    }
  }
  return points_from(table, true, {count, dimensions}, options);
}

Tensor latin_hypercube(int64_t count, int64_t dimensions, bool scramble, const random::Draw& draw) {
  random::Draw places = draw;
  places.size = Shape{count, dimensions};
  const random::Request request("latin_hypercube", places, {});
  const DType dtype = request.real_dtype();
  if (dtype != request.working_dtype() || (dtype == DType::f32 && count > 1 << 22)) {
    fail<ArgumentError>("latin_hypercube", "{} is too narrow for {} slices", dtype, count);
  }
  const Tensor slices =
      random::permutation(count, {Shape{dimensions}, {}, request.device(), request.engine()});
  // The margin keeps rounding from moving a point into the next slice.
  const double rounding = static_cast<double>(count) * (dtype == DType::f32 ? 0x1p-22 : 0x1p-51);
  const double margin = scramble ? std::min(rounding, 0.5) : 0.5;
  return (random::uniform(margin, 1 - margin, places) + transpose(slices)) /
         static_cast<double>(count);
}

}  // namespace weft::qmc
