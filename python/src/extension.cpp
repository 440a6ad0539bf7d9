// The module weft._core: its families, its errors and its life in the interpreter.
#include <chrono>
#include <thread>

#include "binding.h"
#include "weft/command_line.h"
#include "weft/sci/error.h"
#include "weft/train/run.h"

namespace weft::python {
namespace {

std::vector<Row<void(nb::module_&)>>& families() {
  static std::vector<Row<void(nb::module_&)>> all;
  return all;
}

template <class E>
bool is_a(const Error* error) {
  return dynamic_cast<const E*>(error) != nullptr;
}

// The classes of weft/errors.py, each before its base.
constexpr Row<bool(const Error*)> error_classes[] = {
    {"ArgumentError", is_a<ArgumentError>},
    {"ShapeError", is_a<ShapeError>},
    {"IndexError", is_a<IndexError>},
    {"NotFoundError", is_a<NotFoundError>},
    {"FormatError", is_a<FormatError>},
    {"UnsupportedError", is_a<UnsupportedError>},
    {"LinAlgError", is_a<LinAlgError>},
    {"InputError", is_a<InputError>},
    {"IoError", is_a<IoError>},
    {"NetworkError", is_a<NetworkError>},
    {"CommunicationError", is_a<CommunicationError>},
    {"OutOfMemoryError", is_a<OutOfMemoryError>},
    {"DeviceError", is_a<DeviceError>},
    {"DivergenceError", is_a<DivergenceError>},
    {"Error", is_a<Error>},
};

void translate_error(const std::exception_ptr& thrown, void* errors_module) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const auto* row = error_classes;
    while (!row->function(&error)) ++row;
    const nb::object type = nb::handle(static_cast<PyObject*>(errors_module)).attr(row->name);
    PyErr_Format(type.ptr(), "%s", error.what());  // which replaces bytes that are not UTF-8
  }
}

int run_command(const std::vector<nb::bytes>& arguments) {
  std::vector<const char*> words;
  words.reserve(arguments.size() + 1);
  for (const nb::bytes& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  const WithoutGil released;
  return run_command_line(static_cast<int>(arguments.size()), words.data());
}

void bind_everything(nb::module_& module) {
  nb::set_leak_warnings(false);  // a tensor that is alive at exit is no fault
  nb::register_exception_translator(translate_error,
                                    nb::module_::import_("weft.errors").release().ptr());
  // A driver must be idle before the process unloads it.
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(release_devices));

  module.attr("version") = WEFT_VERSION;
  module.def("run_command_line", run_command, "arguments"_a);
  bind_tensor(module);
  bind_module(module);
  for (const auto& [name, bind] : families()) {
    nb::module_ submodule = module.def_submodule(name);
    bind(submodule);
  }
}

}  // namespace

Family::Family(const char* name, void (*bind)(nb::module_&)) { families().push_back({name, bind}); }

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // An exiting interpreter ends a daemon thread by unwinding it, which would abort the process.
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

void check_signals() {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

TensorPairs as_pairs(const std::vector<nn::NamedTensor>& tensors) {
  TensorPairs pairs;
  pairs.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) pairs.emplace_back(name, tensor);
  return pairs;
}

std::vector<nn::NamedTensor> as_named(const TensorPairs& pairs) {
  std::vector<nn::NamedTensor> tensors;
  tensors.reserve(pairs.size());
  for (const auto& [name, tensor] : pairs) tensors.push_back({name, tensor});
  return tensors;
}

}  // namespace weft::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) { weft::python::bind_everything(module); }
