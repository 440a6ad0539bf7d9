// Lowers an einsum to diagonals, sums and batched matrix products.
#include "weft/ops/einsum.h"

#include <algorithm>

#include "ops/contraction.h"
#include "ops/shared.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/linear.h"

namespace weft {

using namespace ops;

namespace {

/// A tensor of any shape whose elements, row-major, follow the labels. An axis may stand for
/// several, so there may be more labels than a tensor has axes. None has size 1.
struct Factor {
  Tensor values;
  Labels labels;

  LabelSet set() const { return Contraction::set_of(labels); }
};

class Contractor {
 public:
  explicit Contractor(const Contraction& contraction) : contraction_(contraction) {}

  /// The factor with one axis for each group of labels. A view where that is possible.
  Tensor grouped(const Factor& factor, std::initializer_list<Labels> groups) const {
    Labels order;
    Shape shape;
    for (const Labels& group : groups) {
      order += group;
      shape.push_back(count(group));
    }
    return reshape(reordered(factor, order), shape);
  }

  /// Sums over the labels that are not needed.
  Factor summed(const Factor& factor, LabelSet needed) const {
    const Labels kept = Contraction::filter(factor.labels, needed);
    const Labels others = Contraction::filter(factor.labels, ~needed);
    if (others.empty()) return factor;
    if (!fits_axes(factor)) return {sum_or_any(grouped(factor, {kept, others}), {1}), kept};
    return {sum_or_any(spread(factor), positions(factor, others)), kept};
  }

  Factor multiplied(const Factor& first, const Factor& second, LabelSet needed) const {
    const Factor a = summed(first, needed | second.set());
    const Factor b = summed(second, needed | first.set());
    // Shared labels keep the larger factor's order, which may spare it a copy.
    const Labels& larger = (a.values.numel() >= b.values.numel() ? a : b).labels;
    const Labels batch = Contraction::filter(larger, a.set() & b.set() & needed);
    const Labels depth = Contraction::filter(larger, a.set() & b.set() & ~needed);
    const Labels rows = Contraction::filter(a.labels, ~b.set());
    const Labels columns = Contraction::filter(b.labels, ~a.set());
    const Tensor left = grouped(a, {batch, rows, depth});
    const Tensor right = grouped(b, {batch, depth, columns});
    const Labels labels = batch + rows + columns;
    if (depth.empty()) {
      return {cast(left, product_dtype(promote(left.dtype(), right.dtype()))) * right, labels};
    }
    if (rows.empty() && columns.empty()) {
      return {sum_of_products(squeeze(left, 1), squeeze(right, 2)), labels};
    }
    return {matmul(left, right), labels};
  }

  Tensor result(const Factor& factor) const {
    const Labels order = Contraction::filter(contraction_.output, factor.set());
    return reshape(reordered(factor, order), shape_of(contraction_.output));
  }

 private:
  // A copy of complex numbers takes one more axis.
  static bool fits_axes(const Factor& factor) {
    return factor.labels.size() + (is_complex(factor.values.dtype()) ? 1 : 0) <= Shape::max_rank;
  }

  static Shape positions(const Factor& factor, const Labels& labels) {
    Shape axes;
    for (const char label : labels) axes.push_back(static_cast<int64_t>(factor.labels.find(label)));
    return axes;
  }

  int64_t count(std::string_view labels) const {
    int64_t product = 1;
    for (const char label : labels) product = Shape{product, contraction_.size_of(label)}.numel();
    return product;
  }

  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(contraction_.size_of(label));
    return shape;
  }

  Tensor spread(const Factor& factor) const {
    return reshape(factor.values, shape_of(factor.labels));
  }

  Tensor reordered(Factor factor, const Labels& order) const {
    if (factor.labels == order) return factor.values;
    if (fits_axes(factor)) return permute(spread(factor), positions(factor, order));
    // Each pass brings one run of labels forward, to its place.
    Labels& labels = factor.labels;
    for (size_t done = 0; done < order.size(); ++done) {
      if (labels[done] == order[done]) continue;
      const size_t start = labels.find(order[done]);
      size_t end = start;
      while (end < labels.size() && labels[end] == order[done + end - start]) ++end;
      const Shape blocks = {count(labels.substr(0, done)), count(labels.substr(done, start - done)),
                            count(labels.substr(start, end - start)), count(labels.substr(end))};
      factor.values = transpose(reshape(factor.values, blocks), 1, 2);
      labels = labels.substr(0, done) + labels.substr(start, end - start) +
               labels.substr(done, start - done) + labels.substr(end);
    }
    return factor.values;
  }

  const Contraction& contraction_;
};

/// Drops the axes of size 1, and takes the diagonal of those that share a label.
Factor as_factor(const Tensor& operand, const Labels& labels, LabelSet not_broadcast) {
  Factor factor{squeeze(operand), Contraction::filter(labels, not_broadcast)};
  for (const char label : labels) {
    const size_t first = factor.labels.find(label);
    const size_t last = factor.labels.rfind(label);
    if (first == last) continue;
    factor.values = diagonal(factor.values, 0, static_cast<int>(first), static_cast<int>(last));
    factor.labels.erase(last, 1).erase(first, 1).push_back(label);
  }
  return factor;
}

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands,
              const EinsumOptions& options) {
  std::vector<Shape> shapes;
  DType dtype = DType::boolean;
  for (const Tensor& operand : operands) {
    check_device("einsum", operands.front(), operand);
    check_not_quantized("einsum", operand.dtype());
    shapes.push_back(operand.shape());
    dtype = promote(dtype, operand.dtype());
  }
  const Contraction contraction(equation, shapes);
  const Contractor contractor(contraction);
  std::vector<Factor> pending;
  pending.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    pending.push_back(as_factor(operands[i], contraction.inputs[i], contraction.input_sets[i]));
    pending.back().values = cast(pending.back().values, dtype);
  }

  for (const std::vector<int>& step : choose_path(contraction, options)) {
    const std::vector<Factor> factors = remove_step(pending, step);
    Factor product;
    for (size_t i = 0; i < factors.size(); ++i) {
      LabelSet needed = Contraction::set_of(contraction.output);
      for (const Factor& other : pending) needed |= other.set();
      for (size_t later = i + 1; later < factors.size(); ++later) needed |= factors[later].set();
      product = i == 0 ? contractor.summed(factors[0], needed)
                       : contractor.multiplied(product, factors[i], needed);
    }
    pending.push_back(product);
  }
  return contractor.result(pending.front());
}

}  // namespace weft
