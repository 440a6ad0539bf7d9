#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weft/io/model_files.h"

namespace weft {

/// Which of a hub model's files to fetch.
enum class ModelParts {
  all,        ///< configuration, tokenizer and weights
  tokenizer,  ///< configuration and tokenizer
  weights,    ///< configuration and weights
};

struct DownloadProgress {
  std::string_view file;
  uint64_t bytes = 0;  ///< so far, with those of an earlier attempt
  uint64_t total = 0;  ///< 0 if the server does not say
  bool finished = false;
};

struct ResolveOptions {
  ModelParts parts = ModelParts::all;
  /// An exception from it stops the download, which a later call resumes.
  std::function<void(const DownloadProgress&)> on_progress;
  /// Asks the hub for the newest commit, even if the model is cached.
  bool update = false;
};

/// Turns a model's name into a local folder or file. An existing path is returned as it is.
/// Otherwise `model` is a hub name, "owner/name[@revision][:file]", and what the Hugging Face
/// cache lacks is downloaded into it. A cached model needs no network.
/// Throws NotFoundError or NetworkError.
std::filesystem::path resolve_model(std::string_view model, const ResolveOptions& options = {});

/// The files at resolve_model()'s path. For a PEFT folder, with_adapter() on the base that it
/// names.
std::shared_ptr<const ModelFiles> open_model_files(std::string_view model,
                                                   const ResolveOptions& options = {});

struct CachedModel {
  std::string name;  ///< what resolve_model() takes
  std::string commit;
  std::filesystem::path path;  ///< a folder, or a GGUF file
  uint64_t bytes = 0;          ///< of its files
};

/// The Hugging Face cache that the environment selects.
std::filesystem::path hub_cache_folder();

/// Every revision of a model in the cache, by name. Each GGUF file is a model of its own.
std::vector<CachedModel> cached_models();

}  // namespace weft
