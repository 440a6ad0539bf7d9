#include "weft/io/model_files.h"

#include "core/fail.h"
#include "io/file_checks.h"
#include "io/gguf/format.h"
#include "io/gguf/names.h"
#include "io/json.h"
#include "io/text_file.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

class FolderFiles final : public ModelFiles {
 public:
  FolderFiles(const fs::path& given, fs::path folder, fs::path weights)
      : ModelFiles(given.string()), folder_(std::move(folder)), weights_(std::move(weights)) {}

  bool contains(std::string_view file) const override {
    std::error_code ignored;
    // A GGUF file beside other weights is another model.
    return file != gguf_file && stays_inside_folder(file) &&
           fs::is_regular_file(path_of(file), ignored);
  }

 private:
  fs::path path_of(std::string_view file) const {
    return file == weights_file ? weights_ : folder_ / file;
  }
  std::shared_ptr<const ByteSource> open_existing(std::string_view file) const override {
    return ByteSource::from_file(path_of(file));
  }

  fs::path folder_;
  fs::path weights_;
};

class ListedFiles final : public ModelFiles {
 public:
  using Sources = std::map<std::string, std::shared_ptr<const ByteSource>>;

  ListedFiles(std::string name, Sources sources)
      : ModelFiles(std::move(name)), sources_(std::move(sources)) {}

  bool contains(std::string_view file) const override {
    const auto found = sources_.find(std::string(file));
    return found != sources_.end() && found->second;
  }

 private:
  std::shared_ptr<const ByteSource> open_existing(std::string_view file) const override {
    return sources_.at(std::string(file));
  }

  Sources sources_;
};

/// Any part of a split model stands for the whole.
std::shared_ptr<const ModelFiles> gguf_files(const fs::path& path) {
  const auto part = gguf::PartName::parse(path.filename().string());
  const auto path_of = [&](int number) {
    return part ? path.parent_path() / part->sibling(number) : path;
  };
  const int count = part ? part->count : 1;
  ListedFiles::Sources sources;
  for (int number = 1; number <= count; ++number) {
    if (std::error_code ignored; part && !fs::exists(path_of(number), ignored)) {
      fail<NotFoundError>(path.string(), "the model is split, and its part {} is missing",
                          part->sibling(number));
    }
    sources[gguf::part_in_model(number, count)] = ByteSource::from_file(path_of(number));
  }
  return std::make_shared<ListedFiles>(path.string(), std::move(sources));
}

std::shared_ptr<const ModelFiles> folder_files(const fs::path& folder) {
  auto files = std::make_shared<FolderFiles>(folder, folder, folder / weights_file);
  if (files->contains(weights_file) || files->contains(shard_index_file) ||
      files->contains("adapter_config.json")) {
    return files;
  }
  const std::vector<fs::path> models = gguf::models_in(folder);
  if (models.size() > 1) {
    fail<ArgumentError>(folder.string(), "the folder holds {} GGUF models; give one, such as {}",
                        models.size(), models.front());
  }
  return models.empty() ? files : gguf_files(models.front());
}

/// Some tools keep GGUF files under a checksum, with no extension.
bool starts_as_gguf(const fs::path& path) {
  const auto source = ByteSource::from_file(path);
  return source->read_string(0, std::min<uint64_t>(source->size(), gguf::magic.size())) ==
         gguf::magic;
}

}  // namespace

std::shared_ptr<const ModelFiles> ModelFiles::from_path(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail<NotFoundError>(path.string(), "cannot read: {}", error.message());
  if (fs::is_directory(status)) return folder_files(path);
  if (path.extension() == ".safetensors") {
    return std::make_shared<FolderFiles>(path, path.parent_path(), path);
  }
  if (gguf::has_extension(path.string()) || (fs::is_regular_file(status) && starts_as_gguf(path)))
    return gguf_files(path);
  fail<FormatError>(path.string(),
                    "a model is a folder, a .gguf file or a .safetensors file; this is neither");
}

std::shared_ptr<const ModelFiles> ModelFiles::from_sources(
    std::string name, std::map<std::string, std::shared_ptr<const ByteSource>> sources) {
  return std::make_shared<ListedFiles>(std::move(name), std::move(sources));
}

std::shared_ptr<const ByteSource> ModelFiles::open(std::string_view file) const {
  if (!stays_inside_folder(file)) {
    fail<FormatError>(name_, "the file name '{}' leads out of the model's folder", file);
  }
  if (!contains(file)) {
    const bool is_run = contains("run.json");
    fail<NotFoundError>(name_, "{} is missing{}", file,
                        is_run ? "; a training run keeps its models in best/ and last/" : "");
  }
  auto source = open_existing(file);
  reject_lfs_pointer(*source);
  return source;
}

std::string ModelFiles::read_text(std::string_view file) const {
  const auto source = open(file);
  if (source->size() > Json::max_bytes) {
    fail<FormatError>(source->name(), "larger than the limit of {}", format_bytes(Json::max_bytes));
  }
  return decode_text(source->read_string(0, source->size()));
}

}  // namespace weft
