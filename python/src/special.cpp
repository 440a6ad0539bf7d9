// Special functions.
#include "weft/sci/special.h"

#include <nanobind/stl/tuple.h>

#include "array_like.h"
#include "binding.h"

namespace weft::python {
namespace {

constexpr Row<Tensor(const Operand&)> functions_of_x[] = {
    {"erf", special::erf},
    {"erfc", special::erfc},
    {"erfcx", special::erfcx},
    {"erfinv", special::erfinv},
    {"erfcinv", special::erfcinv},
    {"ndtr", special::ndtr},
    {"ndtri", special::ndtri},
    {"log_ndtr", special::log_ndtr},
    {"gamma", special::gamma},
    {"gammaln", special::gammaln},
    {"gammasgn", special::gammasgn},
    {"rgamma", special::rgamma},
    {"digamma", special::digamma},
    {"j0", special::j0},
    {"j1", special::j1},
    {"y0", special::y0},
    {"y1", special::y1},
    {"i0", special::i0},
    {"i1", special::i1},
    {"k0", special::k0},
    {"k1", special::k1},
    {"i0e", special::i0e},
    {"i1e", special::i1e},
    {"k0e", special::k0e},
    {"k1e", special::k1e},
    {"ellipk", special::ellipk},
    {"ellipe", special::ellipe},
    {"expit", special::expit},
    {"logit", special::logit},
};

template <size_t count, class Signature>
struct RowWithNames {
  Row<Signature> row;
  const char* arguments[count];
};

constexpr RowWithNames<2, Tensor(const Operand&, const Operand&)> functions_of_two[] = {
    {{"polygamma", special::polygamma}, {"n", "x"}},
    {{"gammainc", special::gammainc}, {"a", "x"}},
    {{"gammaincc", special::gammaincc}, {"a", "x"}},
    {{"gammaincinv", special::gammaincinv}, {"a", "y"}},
    {{"gammainccinv", special::gammainccinv}, {"a", "y"}},
    {{"beta", special::beta}, {"a", "b"}},
    {{"betaln", special::betaln}, {"a", "b"}},
    {{"xlogy", special::xlogy}, {"x", "y"}},
    {{"eval_legendre", special::eval_legendre}, {"n", "x"}},
};

constexpr RowWithNames<3, Tensor(const Operand&, const Operand&, const Operand&)>
    functions_of_three[] = {
        {{"betainc", special::betainc}, {"a", "b", "x"}},
        {{"betaincc", special::betaincc}, {"a", "b", "x"}},
        {{"betaincinv", special::betaincinv}, {"a", "b", "y"}},
        {{"hyp1f1", special::hyp1f1}, {"a", "b", "x"}},
        {{"lpmv", special::lpmv}, {"m", "v", "x"}},
};

constexpr RowWithNames<4, Tensor(const Operand&, const Operand&, const Operand&, const Operand&)>
    functions_of_four[] = {
        {{"hyp2f1", special::hyp2f1}, {"a", "b", "c", "x"}},
        {{"sph_harm_y", special::sph_harm_y}, {"n", "m", "theta", "phi"}},
};

const Family special_family("special", [](nb::module_& module) {
  using X = const OperandLike&;
  for (const auto& row : functions_of_x) {
    module.def(row.name, [f = row.function](X x) { return f(x); }, "x"_a, no_gil);
  }
  for (const auto& [row, names] : functions_of_two) {
    module.def(
        row.name, [f = row.function](X a, X b) { return f(a, b); }, nb::arg(names[0]),
        nb::arg(names[1]), no_gil);
  }
  for (const auto& [row, names] : functions_of_three) {
    module.def(
        row.name, [f = row.function](X a, X b, X c) { return f(a, b, c); }, nb::arg(names[0]),
        nb::arg(names[1]), nb::arg(names[2]), no_gil);
  }
  for (const auto& [row, names] : functions_of_four) {
    module.def(
        row.name, [f = row.function](X a, X b, X c, X d) { return f(a, b, c, d); },
        nb::arg(names[0]), nb::arg(names[1]), nb::arg(names[2]), nb::arg(names[3]), no_gil);
  }
  const auto airy = [](X x) {
    const special::Airy values = special::airy(x);
    return std::tuple(values.ai, values.ai_prime, values.bi, values.bi_prime);
  };
  module.def("airy", airy, "x"_a, no_gil);
  const auto fresnel = [](X x) {
    const special::Fresnel values = special::fresnel(x);
    return std::pair(values.s, values.c);
  };
  module.def("fresnel", fresnel, "x"_a, no_gil);
});

}  // namespace
}  // namespace weft::python
