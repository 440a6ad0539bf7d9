#include "binding.h"
#include "weft/io/npy.h"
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

void bind_numpy_files(nb::module_& module) {
  using Source = std::shared_ptr<const ByteSource>;
  /// A file or its bytes, which may hold either format.
  struct NumpyFile {
    Source source;
  };
  nb::class_<NumpyFile>(module, "NumpyFile")
      .def_static(
          "open",
          [](const std::filesystem::path& path) { return NumpyFile{ByteSource::from_file(path)}; })
      .def_static(
          "of_bytes",
          [](const nb::bytes& bytes) {
            return NumpyFile{ByteSource::from_memory("load", {bytes.c_str(), bytes.size()})};
          })
      .def("is_archive", [](const NumpyFile& file) { return Npz::recognises(*file.source); })
      .def(
          "array",
          [](const NumpyFile& file, const Device& device) {
            return load_npy(*file.source, device);
          },
          no_gil)
      .def(
          "archive",
          [](const NumpyFile& file, uint64_t limit) { return Npz(file.source, {limit}); }, no_gil);
  // Names travel as bytes, since a file's may not be UTF-8.
  nb::class_<Npz>(module, "Npz")
      .def("names",
           [](const Npz& archive) {
             std::vector<nb::bytes> names;
             for (const std::string& name : archive.names())
               names.emplace_back(name.data(), name.size());
             return names;
           })
      .def(
          "read",
          [](const Npz& archive, size_t index, const Device& device) {
            return archive.read(archive.names().at(index), device);
          },
          no_gil);
  module.attr("max_unpacked_bytes") = NpzLimits().max_unpacked_bytes;
  module.def("save_npy", save_npy, no_gil);
  module.def(
      "save_npz",
      [](const std::filesystem::path& path, const TensorPairs& tensors, bool deflates) {
        save_npz(path, tensors, deflates ? NpzCompression::deflated : NpzCompression::stored);
      },
      no_gil);
}

const Family files_family("files", [](nb::module_& module) {
  bind_numpy_files(module);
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
