#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/io/model_files.h"
#include "weft/tensor.h"

namespace weft {

/// What a file's header says of one tensor.
struct TensorInfo {
  std::string name;
  DType dtype = DType::f32;
  Shape shape;
};

using Metadata = std::map<std::string, std::string>;

/// The tensors of a safetensors file, or of a model's shards. Opening reads and checks the
/// headers alone, and throws FormatError if they do not match the files.
class Safetensors {
 public:
  explicit Safetensors(const std::filesystem::path& path);
  explicit Safetensors(const std::shared_ptr<const ByteSource>& source);
  /// "model.safetensors", else the shards that "model.safetensors.index.json" names.
  explicit Safetensors(const ModelFiles& files);

  /// Stands for the file or model in errors.
  const std::string& name() const { return name_; }
  /// In the order of their bytes.
  const std::vector<TensorInfo>& tensors() const { return tensors_; }
  /// Null if there is no such tensor.
  const TensorInfo* find(std::string_view tensor) const;
  const Metadata& metadata() const { return metadata_; }

  /// On the CPU the tensor maps the file where it can. It may outlive this object, and changing
  /// it changes neither the file nor the result of another read. Throws FormatError if missing.
  Tensor read(std::string_view tensor, const Device& device = Device::cpu()) const;
  /// The same on the CPU, for `count` entries of the first axis from `first`. Throws IndexError.
  Tensor read_rows(std::string_view tensor, int64_t first, int64_t count) const;

 private:
  struct Location {
    size_t index;  // in tensors_
    std::shared_ptr<const ByteSource> source;
    uint64_t offset;
  };

  const Location& locate(std::string_view tensor) const;
  void add_file(const std::shared_ptr<const ByteSource>& source);
  void add_shards(const ModelFiles& files);

  std::string name_;
  std::vector<TensorInfo> tensors_;
  std::map<std::string, Location, std::less<>> locations_;
  Metadata metadata_;
};

/// Writes tensors of any device and strides. A crash or a failure leaves the old file whole.
/// transformers expects the metadata {"format": "pt"}.
void save_safetensors(const std::filesystem::path& path,
                      const std::vector<std::pair<std::string, Tensor>>& tensors,
                      const Metadata& metadata = {});

/// The same, holding one tensor at a time: `produce` is called once for each, in any order.
void save_safetensors(const std::filesystem::path& path, std::vector<TensorInfo> tensors,
                      const std::function<Tensor(const TensorInfo&)>& produce,
                      const Metadata& metadata = {});

}  // namespace weft
