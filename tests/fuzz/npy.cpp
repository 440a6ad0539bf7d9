#include "weft/io/npy.h"

#include "fuzz/inputs.h"
#include "fuzz/targets.h"

namespace weft::fuzz {
namespace {

// Few changes to a header keep its length, so an input may also be a header's line and the data.
std::string with_npy_preamble(std::string_view input) {
  const size_t end = input.find('\n');
  if (!input.starts_with('{') || end == std::string_view::npos) return std::string(input);
  return "\x93NUMPY" + little_endian(1, 2) + little_endian(end + 1, 2).append(input);
}

void run_npy(std::string_view input) {
  const auto source = as_source(with_npy_preamble(input));
  if (!Npz::recognises(*source)) return touch(load_npy(*source));
  const Npz archive(source);
  for (const std::string& name : archive.names()) touch(archive.read(name));
}

Seeds npy_seeds() {
  Seeds seeds{"{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\nabcdefghijkl",
              "{'descr': '|b1', 'fortran_order': False, 'shape': (), }\n\x01",
              "{'descr': '<c8', 'fortran_order': True, 'shape': (3, 0, 2), }\n"};
  seeds.push_back(
      written_file([](const auto& path) { save_npy(path, sample_tensors()[0].second); }));
  for (const NpzCompression compression : {NpzCompression::stored, NpzCompression::deflated}) {
    seeds.push_back(
        written_file([&](const auto& path) { save_npz(path, sample_tensors(), compression); }));
  }
  return seeds;
}

}  // namespace

const Target npy_target{"npy", run_npy, npy_seeds};

}  // namespace weft::fuzz
