#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/io/gguf_metadata.h"
#include "weft/io/safetensors.h"

namespace weft {

/// Under this name ModelFiles holds a GGUF model, or the first part of a split one. Such a model
/// has no other files, so `files.contains(gguf_file)` tells the two formats apart.
inline constexpr std::string_view gguf_file = "model.gguf";

/// What a GGUF header says of one tensor.
struct GgufTensor {
  std::string name;
  std::string type;            ///< "q4_k", "iq2_xxs" and so on
  std::optional<DType> dtype;  ///< nothing for a type that Weft lacks
  Shape shape;                 ///< row-major, which is the reverse of the file's order
  uint64_t bytes = 0;
};

/// The metadata and tensors of a GGUF file of version 2 or 3. Opening reads and checks the
/// headers alone, and throws FormatError if they do not match the files.
class Gguf {
 public:
  /// These two also open the other parts of a split model.
  explicit Gguf(const std::filesystem::path& path);
  explicit Gguf(const ModelFiles& files);
  explicit Gguf(const std::shared_ptr<const ByteSource>& source);

  /// Stands for the file in errors.
  const std::string& name() const { return metadata_.source(); }
  int version() const { return version_; }
  const GgufMetadata& metadata() const { return metadata_; }
  /// In the order of the headers.
  const std::vector<GgufTensor>& tensors() const { return tensors_; }
  /// Null if there is no such tensor.
  const GgufTensor* find(std::string_view tensor) const;
  /// Throws FormatError if the tensor is missing, and UnsupportedError if Weft lacks its type.
  TensorInfo info(std::string_view tensor) const;

  /// On the CPU the tensor maps the file where it can, and to a GPU it streams in small pieces.
  /// It may outlive this object, and changing it changes neither the file nor another read.
  Tensor read(std::string_view tensor, const Device& device = Device::cpu()) const;
  /// `count` entries of the first axis, on the CPU.
  Tensor read_rows(std::string_view tensor, int64_t first, int64_t count) const;

 private:
  struct Location {
    size_t index;  // in tensors_
    std::shared_ptr<const ByteSource> source;
    uint64_t offset;
  };

  GgufMetadata add_file(const std::shared_ptr<const ByteSource>& source);
  void add_other_parts(const ModelFiles& files);

  int version_ = 0;
  GgufMetadata metadata_;
  std::vector<GgufTensor> tensors_;
  std::map<std::string, Location, std::less<>> locations_;
};

struct GgufWriteOptions {
  int version = 3;  ///< or 2
};

/// Writes a GGUF file from tensors that arrive in order, whole or in pieces. Until commit() a
/// crash or a failure leaves the old file whole. "general.alignment" is honoured.
class GgufWriter {
 public:
  GgufWriter(const std::filesystem::path& path, const GgufMetadata& metadata,
             std::vector<TensorInfo> tensors, const GgufWriteOptions& options = {});
  GgufWriter(const GgufWriter&) = delete;
  GgufWriter& operator=(const GgufWriter&) = delete;
  ~GgufWriter();

  /// The next rows of the first tensor that is not yet complete, of any device and strides.
  void write(const Tensor& rows);
  /// Returns the size of the file. Throws ArgumentError if a tensor is not complete.
  uint64_t commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Writes whole tensors with a GgufWriter.
void save_gguf(const std::filesystem::path& path, const GgufMetadata& metadata,
               const std::vector<std::pair<std::string, Tensor>>& tensors,
               const GgufWriteOptions& options = {});

}  // namespace weft
