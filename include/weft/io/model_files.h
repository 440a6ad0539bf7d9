#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "weft/io/byte_source.h"

namespace weft {

/// The files of one model, by name: "config.json", "model.safetensors" and so on.
class ModelFiles {
 public:
  /// `name` stands for the model in errors.
  explicit ModelFiles(std::string name) : name_(std::move(name)) {}
  ModelFiles(const ModelFiles&) = delete;
  ModelFiles& operator=(const ModelFiles&) = delete;
  virtual ~ModelFiles() = default;

  /// A model folder. The path of a .safetensors file stands for its folder, with that file as
  /// "model.safetensors". A GGUF file, or a folder whose only weights are one, gives just
  /// "model.gguf", and "model-00002-of-00003.gguf" and so on if it is split. Throws NotFoundError.
  static std::shared_ptr<const ModelFiles> from_path(const std::filesystem::path& path);
  static std::shared_ptr<const ModelFiles> from_sources(
      std::string name, std::map<std::string, std::shared_ptr<const ByteSource>> sources);

  const std::string& name() const { return name_; }

  virtual bool contains(std::string_view file) const = 0;
  /// Throws NotFoundError if the file is missing, and FormatError if it is a Git LFS pointer or
  /// its name leads out of the folder.
  std::shared_ptr<const ByteSource> open(std::string_view file) const;
  /// A text file of up to 128 MiB, without a byte-order mark, and with UTF-16 turned into UTF-8.
  std::string read_text(std::string_view file) const;

 protected:
  /// Called only for a file that contains() has confirmed.
  virtual std::shared_ptr<const ByteSource> open_existing(std::string_view file) const = 0;

 private:
  std::string name_;
};

}  // namespace weft
