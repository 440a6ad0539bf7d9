// NumPy's files: .npy holds one array, and .npz is a zip archive of them.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/io/byte_source.h"
#include "weft/tensor.h"

namespace weft {

/// A copy of the array, which is a transposed view if the file is in Fortran order. Throws
/// FormatError for a damaged file, and UnsupportedError for a dtype or rank that tensors lack.
Tensor load_npy(const std::filesystem::path& path, const Device& device = Device::cpu());
Tensor load_npy(const ByteSource& source, const Device& device = Device::cpu());

/// Writes a file for numpy.load, atomically. NumPy lacks bf16, the 8-bit floats and the quantized
/// types, so they are widened to f32.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

struct NpzLimits {
  /// A compressed array that would take more is refused before it is unpacked.
  uint64_t max_unpacked_bytes = uint64_t{8} << 30;
};

/// The arrays of an .npz file. Opening reads and checks the list of them alone.
class Npz {
 public:
  explicit Npz(const std::filesystem::path& path, const NpzLimits& limits = {});
  explicit Npz(std::shared_ptr<const ByteSource> source, const NpzLimits& limits = {});

  /// Whether the source starts as a zip archive does.
  static bool recognises(const ByteSource& source);

  /// In the archive's order, without ".npy".
  const std::vector<std::string>& names() const;
  /// As load_npy, and checks the CRC. Throws NotFoundError for an unknown name.
  Tensor read(std::string_view name, const Device& device = Device::cpu()) const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

enum class NpzCompression { stored, deflated };

/// As save_npy, for several tensors with distinct names.
void save_npz(const std::filesystem::path& path,
              const std::vector<std::pair<std::string, Tensor>>& tensors,
              NpzCompression compression = NpzCompression::stored);

}  // namespace weft
