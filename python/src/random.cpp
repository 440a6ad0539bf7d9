// Samplers and quasi-random sequences. weft/random.py gives them NumPy's and SciPy's forms.
#include "weft/sci/random.h"

#include "binding.h"
#include "weft/sci/qmc.h"

namespace weft::python {
namespace {

using random::Draw;
using random::Engine;

void bind_engines(nb::module_& module) {
  using random::Algorithm;
  nb::enum_<Algorithm>(module, "Algorithm")
      .value("philox", Algorithm::philox)
      .value("threefry", Algorithm::threefry)
      .value("pcg64", Algorithm::pcg64)
      .value("xoshiro256", Algorithm::xoshiro256);
  nb::class_<Engine>(module, "Engine")
      .def(nb::init<Algorithm, const std::vector<uint32_t>&, const Device&>(), no_gil)
      .def("state", &Engine::state, no_gil)
      .def(
          "set_state",
          [](const Engine& engine, const std::vector<uint64_t>& state) { engine.set_state(state); },
          no_gil);
  nb::class_<Draw>(module, "Draw")
      .def(nb::init<std::optional<Shape>, std::optional<DType>, std::optional<Device>,
                    std::optional<Engine>, bool>(),
           "size"_a.none(), "dtype"_a.none(), "device"_a.none(), "engine"_a.none(), "check"_a);
  module.def("seed", manual_seed, "seed"_a, "device"_a = "cpu", no_gil);
}

const Family samplers_family("random", [](nb::module_& module) {
  bind_engines(module);
  constexpr Row<Tensor(const Operand&, const Draw&)> of_one[] = {
      {"exponential", random::exponential},
      {"chisquare", random::chisquare},
      {"standard_t", random::standard_t},
      {"bernoulli", random::bernoulli},
      {"poisson", random::poisson}};
  for (const auto& [name, function] : of_one) module.def(name, function, no_gil);
  constexpr Row<Tensor(const Operand&, const Operand&, const Draw&)> of_two[] = {
      {"uniform", random::uniform},  {"normal", random::normal}, {"laplace", random::laplace},
      {"gamma", random::gamma},      {"beta", random::beta},     {"f", random::f},
      {"binomial", random::binomial}};
  for (const auto& [name, function] : of_two) module.def(name, function, no_gil);
  module.def("bits", random::bits, no_gil);
  module.def("integers", random::integers, no_gil);
  module.def("multinomial", random::multinomial, no_gil);
  module.def("wishart", random::wishart, no_gil);
  module.def("categorical", random::categorical, no_gil);
  module.def("dirichlet", random::dirichlet, no_gil);
  module.def("multivariate_normal", random::multivariate_normal, no_gil);
  module.def("permutation", nb::overload_cast<int64_t, const Draw&>(random::permutation), no_gil);
  module.def("permutation", nb::overload_cast<const Tensor&, int, const Draw&>(random::permutation),
             no_gil);
  module.def("shuffle", random::shuffle, no_gil);
  module.def(
      "choice",
      [](int64_t population, bool replace, const MaybeTensor& p, const Draw& draw) {
        return random::choice(population, replace, or_undefined(p), draw);
      },
      "population"_a, "replace"_a, "p"_a.none(), "draw"_a, no_gil);

  constexpr Row<Tensor(int64_t, int64_t, const qmc::SequenceOptions&)> sequences[] = {
      {"sobol", qmc::sobol}, {"halton", qmc::halton}};
  for (const auto& [name, function] : sequences) {
    module.def(
        name,
        [points = function](int64_t n, int64_t d, int64_t first, std::optional<uint64_t> scramble,
                            DType dtype, const Device& device) {
          return points(n, d, {first, scramble, dtype, device});
        },
        "n"_a, "d"_a, "first"_a, "scramble"_a.none(), "dtype"_a, "device"_a, no_gil);
  }
  module.def("latin_hypercube", qmc::latin_hypercube, no_gil);
});

}  // namespace
}  // namespace weft::python
