#include "ops/pairing.h"

#include <algorithm>
#include <cmath>

#include "core/rounding.h"
#include "ops/contraction.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/reduce.h"
#include "weft/ops/semiring.h"

namespace weft {

using namespace ops;

namespace {

Tensor run_pairing(SemiringMatmulArgs args) {
  const Tensor& a = args.a;
  args.out = Tensor::empty({a.size(0), a.size(1), args.b.size(2)}, a.dtype(), a.device());
  if (a.size(2) == 0) {  // an infinity saturates to an integer's limit
    const double neutral = args.fold() == TermFold::min ? HUGE_VAL : -HUGE_VAL;
    view::fill(args.out, args.fold() == TermFold::sum ? 0 : neutral);
  } else if (args.out.numel() > 0) {
    backend_of(a).semiring_matmul(args);
  }
  return args.out;
}

/// The kernel's min and max pass over NaN. Looking for it here costs far less than in each term.
Tensor with_nan_restored(const Tensor& product, const Tensor& a, const Tensor& b) {
  const NoGrad untracked;
  const Tensor rows = max(a, 2, true);
  const Tensor columns = max(b, 1, true);
  return where(rows == rows, where(columns == columns, product, columns), rows);
}

Tensor plain_terms(const Pairing& pairing, const Tensor& a, const Tensor& b) {
  if (pairing.term == PairTerm::plus) return a + b;
  if (pairing.term == PairTerm::min) return minimum(a, b);
  if (pairing.term == PairTerm::max) return maximum(a, b);
  if (pairing.term == PairTerm::differs) return cast(a != b, a.dtype());
  if (pairing.term == PairTerm::squared_gap) return square(a - b);
  Tensor gap = abs(a - b);
  if (pairing.term == PairTerm::gap) return gap;
  const Tensor is_zero = gap == 0;
  if (pairing.term == PairTerm::gap_power) {
    return where(is_zero, 0, pow(where(is_zero, 1, gap), pairing.power));
  }
  return gap / where(is_zero, 1, abs(a) + abs(b));
}

/// The same product from other ops, a few rows at a time.
Tensor plain_pairing(const Pairing& pairing, const Tensor& a, const Tensor& b,
                     const Tensor& weights) {
  constexpr int64_t terms_at_once = 1 << 22;
  Tensors strips;
  for (const Tensor& rows : split(a, ceil_div(terms_at_once, std::max<int64_t>(b.numel(), 1)), 1)) {
    Tensor terms =
        plain_terms(pairing, unsqueeze(rows, 3), unsqueeze(b, 1));  // (batch, rows, K, N)
    if (weights.defined()) terms = terms * unsqueeze(weights, 1);
    strips.push_back(pairing.fold == TermFold::sum || a.size(2) == 0 ? sum(terms, 2)
                     : pairing.fold == TermFold::min                 ? min(terms, 2)
                                                                     : max(terms, 2));
  }
  return concat(strips, 1);
}

void pairing_backward(const Pairing& pairing, bool is_weighted, Backward& pass) {
  if (Backward::is_differentiated() || (is_weighted && pass.wants(2))) {
    return pass.give_through(is_weighted ? 3 : 2, [&](const Tensors& x) {
      return plain_pairing(pairing, x[0], x[1], is_weighted ? x[2] : Tensor());
    });
  }
  const Tensor a = pass.saved(0);
  const Tensor b = pass.saved(1);
  const Tensor winners = pass.saved(3);
  Tensor shares = pass.gradient();
  if (winners.defined()) {
    shares = shares / run_pairing({pairing, PairingPass::ties, a, b, {}, {}, winners});
  }
  // Terms are symmetric, so b's gradient is a's in the transposed product.
  const auto slope = [&](const Tensor& own, const Tensor& other, const Tensor& g,
                         const Tensor& won) {
    if (pairing.term == PairTerm::differs) return zeros_like(own);
    const Tensor total = run_pairing({pairing, PairingPass::slope, g, other, {}, won, own});
    return is_weighted ? total * pass.saved(2) : total;
  };
  if (pass.wants(0)) pass.give(0, slope(a, transpose(b), shares, winners));
  if (pass.wants(1)) {
    const Tensor won = winners.defined() ? transpose(winners) : winners;
    pass.give(1, transpose(slope(transpose(b), a, transpose(shares), won)));
  }
}

/// Rows (batch, n, K) as words of several lanes, with zeros after K.
Tensor rows_as_words(const Tensor& rows, DType lane) {
  const auto lanes = static_cast<int64_t>(4 / byte_size(lane));
  const int64_t words = ceil_div(rows.size(2), lanes);
  Tensor packed = view::contiguous(rows, lane);
  if (rows.size(2) % lanes != 0 || packed.offset() % lanes != 0) {
    packed = pad(packed, {{0, words * lanes - rows.size(2)}});
  }
  return view::reshape(view::reinterpret(packed, DType::i32), {rows.size(0), rows.size(1), words});
}

}  // namespace

Tensor ops::paired_product(std::string_view op, const Pairing& pairing, const Tensor& a,
                           const Tensor& b, const Tensor& weights) {
  if (any_tangent(a, b, weights) && a.size(2) > 0) return plain_pairing(pairing, a, b, weights);
  Tensor result = run_pairing({.pairing = pairing,
                               .a = a,
                               .b = b,
                               .weights = weights.defined() ? view::contiguous(weights) : weights});
  const bool compares = pairing.fold != TermFold::sum || pairing.term == PairTerm::max;
  if (compares && is_floating(a.dtype()) && a.size(2) > 0) result = with_nan_restored(result, a, b);
  if (!any_tracked(a, b, weights)) return result;
  const auto backward = [pairing, is_weighted = weights.defined()](Backward& pass) {
    pairing_backward(pairing, is_weighted, pass);
  };
  const auto no_tangent = [&](const Tensors&) { return zeros_like(result); };  // K is 0
  const Tensors saved = {a, b, weights, pairing.fold == TermFold::sum ? Tensor() : result};
  return record(result, {op, {a, b, weights}, saved, backward, no_tangent});
}

Tensor ops::integer_product(const Tensor& a, const Tensor& b) {
  const DType common = promote(a.dtype(), b.dtype());
  const DType dtype = product_dtype(common);
  if (a.size(1) == 1 && b.size(2) == 1) return unsqueeze(sum_of_products(a, transpose(b)), 2);
  const DType lane = a.device().is_cpu() ? DType::i16 : DType::i8;
  if (a.numel() == 0 || b.numel() == 0)
    return zeros({a.size(0), a.size(1), b.size(2)}, dtype, a.device());
  if (promote(common, lane) != lane) {
    return paired_product("matmul", {TermFold::sum, PairTerm::times}, cast(a, dtype),
                          cast(b, dtype));
  }
  const Tensor sums =
      paired_product("matmul", {TermFold::sum, PairTerm::packed_dot}, rows_as_words(a, lane),
                     transpose(rows_as_words(transpose(b), lane)));
  return cast(sums, dtype);
}

Tensor semiring_matmul(const Tensor& a, const Tensor& b, Semiring semiring) {
  constexpr std::string_view op = "semiring_matmul";
  check_not_quantized(op, a.dtype());
  check_not_quantized(op, b.dtype());
  if (semiring == Semiring::or_and) return over_matrices(op, a != 0, b != 0, integer_product);
  const DType common = promote(a.dtype(), b.dtype());
  if (is_complex(common)) fail<ArgumentError>(op, "it needs ordered numbers, not {}", common);
  const DType dtype = common == DType::boolean ? DType::i32 : product_dtype(common);
  const Pairing pairing = semiring == Semiring::min_plus   ? Pairing{TermFold::min, PairTerm::plus}
                          : semiring == Semiring::max_plus ? Pairing{TermFold::max, PairTerm::plus}
                          : semiring == Semiring::max_min  ? Pairing{TermFold::max, PairTerm::min}
                          : semiring == Semiring::min_max  ? Pairing{TermFold::min, PairTerm::max}
                                                           : Pairing{TermFold::sum, PairTerm::max};
  const auto product = [&](const Tensor& x, const Tensor& y) {
    return paired_product(op, pairing, x, y);
  };
  const DType wide = compute_dtype(dtype);
  return cast(over_matrices(op, cast(a, wide), cast(b, wide), product), dtype);
}

}  // namespace weft
