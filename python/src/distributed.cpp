#include "weft/distributed.h"

#include "binding.h"

namespace weft::python {
namespace {

Communicator::Op reduction_named(std::string_view name) {
  if (name == "sum") return Communicator::Op::sum;
  if (name == "product") return Communicator::Op::product;
  if (name == "min") return Communicator::Op::min;
  if (name == "max") return Communicator::Op::max;
  fail<ArgumentError>("op", "'{}' is not one of sum, product, min and max", name);
}

template <Tensor (Communicator::*collective)(const Tensor&, Communicator::Op) const>
Tensor reduce_by_name(const Communicator& ranks, const Tensor& x, std::string_view op) {
  return (ranks.*collective)(x, reduction_named(op));
}

const Family distributed_family("distributed", [](nb::module_& module) {
  nb::class_<Communicator>(module, "Communicator", "Processes that work together.")
      .def(nb::init<>(), "This process alone.")
      .def_static("world", &Communicator::world, no_gil,
                  "All the processes that mpirun started, or else this one alone.")
      .def_prop_ro("rank", &Communicator::rank)
      .def_prop_ro("size", &Communicator::size)
      .def_prop_ro("machine", &Communicator::machine)
      .def_prop_ro("local_rank", &Communicator::local_rank)
      .def_prop_ro("local_size", &Communicator::local_size)
      .def("device_name", &Communicator::device_name, "name"_a = "auto", no_gil)
      .def("all_reduce", reduce_by_name<&Communicator::all_reduce>, "x"_a, "op"_a = "sum", no_gil)
      .def("reduce_scatter", reduce_by_name<&Communicator::reduce_scatter>, "x"_a, "op"_a = "sum",
           no_gil)
      .def("broadcast", &Communicator::broadcast, "x"_a, "root"_a = 0, no_gil)
      .def("all_gather", &Communicator::all_gather, "x"_a, no_gil)
      .def("send", &Communicator::send, "x"_a, "to"_a, "tag"_a = 0, no_gil)
      .def("receive", &Communicator::receive, "source"_a, "device"_a = "cpu", "tag"_a = 0, no_gil)
      .def("barrier", &Communicator::barrier, no_gil)
      .def("split", &Communicator::split, "color"_a, "key"_a = 0, no_gil);
});

}  // namespace
}  // namespace weft::python
