// Draws among categories, and orders.
#include <bit>
#include <numeric>

#include "ops/shared.h"
#include "sci/random/host_stream.h"
#include "sci/random/request.h"
#include "weft/ops/creation.h"
#include "weft/ops/in_place.h"
#include "weft/ops/index.h"
#include "weft/ops/order.h"
#include "weft/ops/reduce.h"

namespace weft::random {
namespace {

Shape batch_of_weights(std::string_view op, const Tensor& weights) {
  if (weights.rank() == 0 || weights.size(-1) == 0 || weights.size(-1) > 1 << 30) {
    fail<ShapeError>(op, "the last axis of {} must have from 1 to 2^30 categories",
                     weights.shape());
  }
  return ops::leading_shape(weights);
}

/// x (…, 2 n) as (…, n, 2).
Tensor in_pairs(const Tensor& x) {
  Shape shape = x.shape();
  shape[-1] /= 2;
  shape.push_back(2);
  return reshape(x, shape);
}

/// The weights padded to a power of two, the sums of their pairs, and so on: the total first.
/// Unlike running totals, these lose no small weight.
ops::Tensors sums_by_level(const Tensor& weights) {
  const auto count = static_cast<uint64_t>(weights.size(-1));
  ops::Tensors levels = {pad(weights, {{0, static_cast<int64_t>(std::bit_ceil(count) - count)}})};
  while (levels.front().size(-1) > 1) {
    levels.insert(levels.begin(), sum(in_pairs(levels.front()), -1));
  }
  return levels;
}

/// Fisher and Yates's shuffle of each row, with NumPy's use of the words.
Tensor orders_on_host(HostStream& stream, const Shape& shape) {
  Tensor result = Tensor::empty(shape, DType::i32);
  const std::lock_guard lock(stream.mutex);
  for (int64_t start = 0; start < shape.numel(); start += shape[-1]) {
    const std::span row(host_pointer<int32_t>(result) + start, shape[-1]);
    std::iota(row.begin(), row.end(), 0);
    for (auto last = static_cast<uint32_t>(row.size() - 1); last > 0; --last) {
      uint32_t other = last + 1;
      while (other > last) other = stream.next32() & (std::bit_ceil(last + 1) - 1);
      std::swap(row[last], row[other]);
    }
  }
  return result;
}

/// The first `count` different values in a run of draws, which is far too long to have fewer.
Tensor few_distinct(int64_t population, int64_t count, Draw draw) {
  const int64_t length = 2 * count + 64;
  draw.size = Shape{length};
  const Tensor draws = integers(0, population, draw);
  const auto [sorted, places] = sort_with_indices(draws);
  const Tensor repeats = pad(slice(sorted, 0, 1, length) == slice(sorted, 0, 0, -1), {{1, 0}});
  return take(draws, slice(sort(where(repeats, length, places)), 0, 0, count));
}

}  // namespace

// Each level splits the counts of the one above between two halves.
Tensor multinomial(const Operand& trials, const Tensor& probabilities, const Draw& draw) {
  const Request request("multinomial", draw, {trials},
                        batch_of_weights("multinomial", probabilities), {probabilities});
  const DType dtype =
      request.whole_dtype(request.check("n", trials, {0, 9.2e18, "from 0 to 9.2e18"}));
  request.check("each probability", probabilities, probability);
  const Tensor given = request.real(detach(probabilities)).tensor;
  const int64_t k = given.size(-1);
  const Tensor others = slice(given, -1, 0, -1);
  const Tensor last = slice(given, -1, -1, k);
  const Tensor taken = sum(others, -1, true);
  const double slack =
      probabilities.dtype() == DType::f64 && given.dtype() == DType::f64 ? 1e-12 : 1e-5;
  request.check("the sum of the probabilities", taken, {0, 1 + slack, "at most 1"});
  const Tensor rest = where(abs(taken + last - 1) <= slack, last, maximum(1 - taken, 0));

  const DType counting = request.device().is_cpu() ? DType::i64 : DType::i32;
  Operand total = request.whole("n", trials);
  if (total.tensor.defined()) total = to(total.tensor, request.device());
  Tensor counts = unsqueeze(full(request.size(), total, counting, request.device()), -1);
  const ops::Tensors levels = sums_by_level(concat({others, rest}, -1));
  for (const Tensor& level : std::span(levels).subspan(1)) {
    const Tensor left = select(in_pairs(level), -1, 0);
    const Tensor right = select(in_pairs(level), -1, 1);
    const Tensor p = where(left + right > 0, minimum(left, right) / (left + right), 0);
    const Tensor lesser = request.sample(Law::binomial, counts.shape(), counting, counts, p);
    const Tensor first = where(left < right, lesser, counts - lesser);
    counts = flatten(stack({first, counts - first}, -1), -2);
  }
  return contiguous(cast(slice(counts, -1, 0, k), dtype));
}

Tensor categorical(const Tensor& weights, int64_t count, bool replace, const Draw& draw) {
  const Request request("categorical", draw, {}, batch_of_weights("categorical", weights),
                        {weights});
  if (count < 0) fail<ArgumentError>("categorical", "the count cannot be {}", count);
  const int64_t k = weights.size(-1);
  const DType dtype = request.whole_dtype(static_cast<double>(k - 1));
  request.check("each weight", weights, zero_or_more);
  const Tensor given = request.real(detach(weights)).tensor;
  if (!replace) {
    const std::string enough = message("at least {} without replacement", count);
    request.check("the count of weights above 0", sum(given > 0, -1),
                  {static_cast<double>(count), largest_real, enough});
    // A race, in which each category's time is exponential, at the rate of its weight.
    const Tensor times = request.sample(Law::exponential, request.size_with({k}), given.dtype());
    return cast(topk(log(given) - log(times), count).indices, dtype);
  }
  ops::Tensors levels = sums_by_level(given);
  request.check("the sum of the weights", levels.front(), above_zero);
  levels.insert(levels.begin(), levels.front());  // entry 0 is not read
  Tensor tree = concat(levels, -1);
  if (given.rank() > 1) tree = broadcast_to(tree, request.size_with({tree.size(-1)}));
  return request.sample(Law::category, request.size_with({count}), dtype, 0, 0,
                        contiguous(ops::as_rows(tree)));
}

Tensor permutation(int64_t count, const Draw& draw) {
  const Request request("permutation", draw, {});
  if (count < 0 || count > INT32_MAX) {
    fail<ArgumentError>("permutation", "the count must be from 0 to 2^31 - 1, not {}", count);
  }
  const DType dtype = request.whole_dtype(static_cast<double>(count - 1));
  Draw keys = {request.size_with({count}), {}, request.device(), request.engine()};
  if (HostStream* const stream = request.engine().host_stream()) {
    return to(cast(orders_on_host(*stream, *keys.size), dtype), request.device());
  }
  // The order of keys of 64 bits, since those of 32 would often tie.
  const Tensor first = argsort(bits(keys));
  return cast(take_along_axis(first, argsort(bits(keys)), -1), dtype);
}

Tensor permutation(const Tensor& x, int axis, const Draw& draw) {
  const int64_t count = x.size(ops::checked_axis("permutation", x.shape(), axis));
  return take(x, permutation(count, {.device = x.device(), .engine = draw.engine}), axis);
}

void shuffle(const Tensor& x, int axis, const Draw& draw) {
  ops::check_writable("shuffle", x, {});
  assign(x, permutation(x, axis, draw));
}

Tensor choice(int64_t population, bool replace, const Tensor& probabilities, const Draw& draw) {
  const Shape size = draw.size.value_or(Shape());
  const int64_t count = size.numel();
  if (population < 0 || (population == 0 && count > 0) || (!replace && count > population)) {
    fail<ArgumentError>("choice", "cannot choose {} from {}{}", count, population,
                        replace ? "" : " without replacement");
  }
  Draw one = draw;
  one.size.reset();
  if (count == 0) return integers(0, 1, draw);
  if (probabilities.defined()) {
    if (probabilities.shape() != Shape{population}) {
      fail<ShapeError>("choice", "{} items cannot have probabilities of shape {}", population,
                       probabilities.shape());
    }
    const Request request("choice", one, {}, {}, {probabilities});
    request.check("the sum of the probabilities", sum(request.real(probabilities).tensor),
                  {1 - 3e-4, 1 + 3e-4, "1"});
    return reshape(categorical(probabilities, count, replace, one), size);
  }
  if (replace) return integers(0, population, draw);
  if (count <= population / 64) return reshape(few_distinct(population, count, draw), size);
  return reshape(slice(permutation(population, one), 0, 0, count), size);
}

}  // namespace weft::random
