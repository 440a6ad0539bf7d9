#include "binding.h"
#include "weft/io/safetensors.h"

namespace weft::python {
namespace {

TensorPairs read_safetensors(const std::filesystem::path& path, const Device& device) {
  const Safetensors file(path);
  TensorPairs tensors;
  for (const TensorInfo& info : file.tensors()) {
    tensors.emplace_back(info.name, file.read(info.name, device));
  }
  return tensors;
}

const Family files_family("files", [](nb::module_& module) {
  module.def("load_safetensors", read_safetensors, no_gil);
  module.def(
      "safetensors_metadata",
      [](const std::filesystem::path& path) -> Metadata { return Safetensors(path).metadata(); },
      "path"_a, no_gil);
  module.def(
      "save_safetensors",
      [](const std::filesystem::path& path, const TensorPairs& tensors, const Metadata& metadata) {
        save_safetensors(path, tensors, metadata);
      },
      no_gil);
});

}  // namespace
}  // namespace weft::python
