#include "weft/optim.h"

#include "binding.h"

namespace weft::python {
namespace {

using optim::Optimizer;
using optim::Schedule;
using NamedFilter = std::optional<std::function<bool(const std::string&, const Tensor&)>>;

optim::ParameterFilter as_filter(const NamedFilter& filter) {
  if (!filter) return {};
  return [test = *filter](const nn::NamedTensor& each) { return test(each.name, each.tensor); };
}

void bind_schedules(nb::module_& module) {
  nb::class_<Schedule>(module, "Schedule", "The learning rate of each step, counted from 0.")
      .def(nb::init<double>(), "rate"_a)
      .def(nb::init<int64_t, const std::function<double(int64_t)>&>(), "steps"_a, "rate"_a)
      .def("__call__", &Schedule::operator(), "step"_a);
  module.def("warmup", optim::warmup, "peak"_a, "steps"_a);
  module.def(
      "cosine",
      [](double peak, int64_t total_steps, int64_t warmup_steps, double floor) {
        return optim::cosine({peak, floor, warmup_steps, total_steps});
      },
      "peak"_a, "total_steps"_a, nb::kw_only(), "warmup_steps"_a = 0, "floor"_a = 0.0);
}

void bind_optimizer(nb::module_& module) {
  nb::class_<optim::StepReport>(module, "StepReport")
      .def_ro("loss", &optim::StepReport::loss)
      .def_ro("learning_rate", &optim::StepReport::learning_rate)
      .def_ro("gradient_norm", &optim::StepReport::gradient_norm)
      .def_ro("loss_scale", &optim::StepReport::loss_scale)
      .def_ro("skipped", &optim::StepReport::skipped);
  nb::class_<Optimizer>(module, "Optimizer")
      .def("zero_grad", &Optimizer::zero_grad, no_gil)
      .def("backward", &Optimizer::backward, "loss"_a, "weight"_a = 1, no_gil)
      .def("step", &Optimizer::step, no_gil)
      .def("minimize", &Optimizer::minimize, "loss"_a, no_gil)
      .def(
          "report", [](const Optimizer& self) { return self.report().result(); }, no_gil)
      .def("steps", &Optimizer::steps, no_gil)
      .def("set_learning_rate", &Optimizer::set_learning_rate, "rate"_a, no_gil)
      .def("state_dict",
           [](const Optimizer& self) {
             const TensorPairs state = as_pairs(self.state());
             return std::map<std::string, Tensor>(state.begin(), state.end());
           })
      .def(
          "load_state_dict",
          [](Optimizer& self, const std::map<std::string, Tensor>& state) {
            self.load_state(as_named({state.begin(), state.end()}));
          },
          "state"_a, no_gil);
}

template <class Rule>
void bind_adam(nb::module_& module, const char* name) {
  nb::class_<Rule, Optimizer>(module, name)
      .def("__init__", [](Rule* self, const TensorPairs& parameters, const optim::Options& options,
                          double beta1, double beta2, double epsilon) {
        new (self) Rule(as_named(parameters), options, {beta1, beta2, epsilon});
      });
}

const Family optim_family("optim", [](nb::module_& module) {
  bind_schedules(module);
  bind_optimizer(module);
  nb::class_<optim::Options>(module, "Options")
      .def(
          "__init__",
          [](optim::Options* self, const Schedule& rate, double weight_decay,
             const NamedFilter& decays, double clip_norm, bool mixed_precision) {
            new (self)
                optim::Options{rate, weight_decay, as_filter(decays), clip_norm, mixed_precision};
          },
          "rate"_a, "weight_decay"_a = 0.0, "decays"_a = nb::none(), "clip_norm"_a = 0.0,
          "mixed_precision"_a = false);
  nb::class_<optim::Sgd, Optimizer>(module, "SGD")
      .def("__init__", [](optim::Sgd* self, const TensorPairs& parameters,
                          const optim::Options& options, double momentum, bool nesterov) {
        new (self) optim::Sgd(as_named(parameters), options, {momentum, nesterov});
      });
  bind_adam<optim::Adam>(module, "Adam");
  bind_adam<optim::AdamW>(module, "AdamW");
  nb::class_<optim::Muon, Optimizer>(module, "Muon")
      .def(
          "__init__",
          [](optim::Muon* self, const TensorPairs& parameters, const optim::Options& options,
             double momentum, const NamedFilter& is_hidden) {
            new (self) optim::Muon(as_named(parameters), options,
                                   {.momentum = momentum, .is_hidden = as_filter(is_hidden)});
          },
          "parameters"_a, "options"_a, "momentum"_a, "is_hidden"_a.none());
});

}  // namespace
}  // namespace weft::python
