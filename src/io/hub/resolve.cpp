// From a model's name to its files: which are needed, and whether the cache or the hub has them.
#include <algorithm>
#include <set>

#include "core/fail.h"
#include "io/file_checks.h"
#include "io/gguf/names.h"
#include "io/hub/download.h"
#include "io/hub/settings.h"
#include "io/json.h"
#include "weft/io/adapter_files.h"
#include "weft/io/hub.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

struct HubName {
  std::string repo;
  std::string revision = "main";
  std::string file;
};

bool is_name_part(std::string_view part) {
  return !part.empty() && part.size() <= 96 && hub::escape_url(part) == part &&
         part.find('~') == std::string::npos && part.find("--") == std::string::npos &&
         part.find("..") == std::string::npos && !part.starts_with('.') && !part.starts_with('-');
}

/// Nothing if the text can only be a path.
std::optional<HubName> parse_hub_name(std::string_view text) {
  HubName name;
  if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
    name.file = text.substr(colon + 1);
    text = text.substr(0, colon);
    if (!stays_inside_folder(name.file)) return std::nullopt;
  } else if (gguf::has_extension(text) || text.ends_with(".safetensors")) {
    return std::nullopt;
  }
  if (const size_t at = text.find('@'); at != std::string_view::npos) {
    name.revision = text.substr(at + 1);
    text = text.substr(0, at);
  }
  name.repo = text;
  const size_t slash = text.find('/');
  const bool is_valid = is_name_part(text.substr(0, slash)) && stays_inside_folder(name.revision) &&
                        (slash == std::string_view::npos || is_name_part(text.substr(slash + 1)));
  return is_valid ? std::optional(name) : std::nullopt;
}

/// Gathers the files of one commit: from the cache, and from the hub if it has a downloader.
class Snapshot {
 public:
  Snapshot(HubName name, std::optional<std::string> commit, hub::Downloader* downloader)
      : name_(std::move(name)),
        cache_(name_.repo),
        commit_(std::move(commit)),
        downloader_(downloader) {}

  /// Throws NotFoundError if a file that the model cannot do without is not to be had.
  fs::path gather(ModelParts parts) {
    const bool is_whole_model = name_.file.empty();
    const bool is_weights_file = name_.file.ends_with(".safetensors");
    if (!is_whole_model && !(is_weights_file && parts == ModelParts::tokenizer)) {
      require({name_.file});
    }
    if (const auto part = gguf::PartName::parse(name_.file)) {
      for (int number = 1; number <= part->count; ++number) require({part->sibling(number)});
    }
    if (is_whole_model || is_weights_file) {
      if (parts == ModelParts::tokenizer) {
        require({"tokenizer.json", "vocab.json", "tokenizer.model", adapter_config_file});
      }
      if (parts != ModelParts::tokenizer && is_whole_model) {
        require({"config.json", adapter_config_file});
      }
      const bool is_adapter = !want("config.json") && is_whole_model && want(adapter_config_file);
      if (parts != ModelParts::tokenizer) want("generation_config.json");
      if (parts != ModelParts::weights) gather_tokenizer();
      if (parts != ModelParts::tokenizer && is_whole_model) gather_weights(is_adapter);
    }
    // Last, so that an interrupted update leaves the branch at its old, whole snapshot.
    if (downloader_) cache_.set_commit(name_.revision, *commit_);
    return holds(name_.file) ? folder() / name_.file : folder();
  }

  bool has_commit() const { return commit_.has_value(); }
  /// Whether the hub may have files that gather() wanted and the cache lacks.
  bool has_open_questions() const { return has_open_questions_; }

 private:
  fs::path folder() const { return cache_.snapshot(*commit_); }
  bool holds(std::string_view file) const { return commit_ && cache_.holds(*commit_, file); }

  void gather_tokenizer() {
    want("tokenizer_config.json");
    want("special_tokens_map.json");
    want("chat_template.jinja");
    if (want("tokenizer.json")) return;
    want("added_tokens.json");
    want(want("vocab.json") ? "merges.txt" : "tokenizer.model");
  }

  void gather_weights(bool is_adapter) {
    if (is_adapter) {
      require({adapter_weights_file});
      return;
    }
    if (require({weights_file, shard_index_file}) == weights_file) return;
    const Json shard_of = read_json(folder() / shard_index_file)["weight_map"];
    std::set<std::string> shards;
    for (const auto& [tensor, shard] : shard_of.members()) {
      if (!stays_inside_folder(shard.as_string())) shard.reject("leads out of the model's folder");
      shards.insert(shard.as_string());
    }
    for (const std::string& shard : shards) require({shard});
  }

  bool fetch(std::string_view file) {
    if (!downloader_) return false;
    // The first answer fixes the commit, so that all files match even if the branch moves.
    const auto remote = downloader_->look_up(commit_.value_or(name_.revision), file);
    if (!remote) return false;
    commit_ = remote->commit;
    if (!holds(file)) downloader_->download(*remote);
    return true;
  }

  /// One of `choices`, preferring what is cached.
  std::string_view require(std::initializer_list<std::string_view> choices) {
    for (const std::string_view file : choices) {
      if (holds(file)) return file;
    }
    for (const std::string_view file : choices) {
      if (fetch(file)) return file;
    }
    const std::string_view file = *choices.begin();
    if (!downloader_) {
      fail<NotFoundError>(name_.repo,
                          "there is no such folder, {} is not in the cache at {}, and {}", file,
                          hub_cache_folder(), hub::download_ban());
    }
    const bool names_gguf_repo =
        name_.file.empty() && (name_.repo.ends_with("GGUF") || name_.repo.ends_with("gguf"));
    const std::string hint =
        names_gguf_repo ? message("; choose one file, as {}:FILE.gguf", name_.repo) : "";
    if (commit_) {
      fail<NotFoundError>(name_.repo, "{} has no {} for it{}", downloader_->origin(), file, hint);
    }
    fail<NotFoundError>(name_.repo, "there is no such folder, and {} has no such model with {}{}",
                        downloader_->origin(), file, hint);
  }

  /// A file that not every model has.
  bool want(std::string_view file) {
    if (holds(file)) return true;
    if (commit_ && cache_.is_known_absent(*commit_, file)) return false;
    if (fetch(file)) return true;
    if (downloader_) {
      cache_.mark_absent(*commit_, file);
    } else {
      has_open_questions_ = true;
    }
    return false;
  }

  HubName name_;
  hub::RepoCache cache_;
  std::optional<std::string> commit_;  // known after the first require()
  hub::Downloader* downloader_;
  bool has_open_questions_ = false;
};

/// Completes the cached commit if there is one, and otherwise takes the revision's newest.
fs::path download(const HubName& name, const std::optional<std::string>& commit,
                  const ResolveOptions& options) {
  hub::Downloader downloader(name.repo, options.on_progress);
  if (commit) {
    try {
      return Snapshot(name, commit, &downloader).gather(options.parts);
    } catch (const NotFoundError&) {
      // The hub may have dropped that commit, or a later one may have the file.
      if (commit == name.revision) throw;
    }
  }
  Snapshot newest(name, std::nullopt, &downloader);
  try {
    return newest.gather(options.parts);
  } catch (const NetworkError& error) {
    if (commit || options.update || newest.has_commit()) throw;
    // The name may be a mistyped path.
    throw NetworkError(
        message("{}; '{}' is not a local folder or cached", error.what(), name.repo));
  }
}

fs::path resolve_hub_name(const HubName& name, const ResolveOptions& options) {
  const bool is_offline = !hub::download_ban().empty();
  if (options.update) {
    if (is_offline) fail<ArgumentError>(name.repo, "{}", hub::download_ban());
    return download(name, std::nullopt, options);
  }
  const auto commit = hub::RepoCache(name.repo).commit_of(name.revision);
  Snapshot cached(name, commit, nullptr);
  fs::path path;
  try {
    path = cached.gather(options.parts);
  } catch (const NotFoundError&) {
    if (is_offline) throw;
    return download(name, commit, options);
  }
  if (!cached.has_open_questions() || is_offline) return path;
  try {
    return download(name, commit, options);
  } catch (const Error& error) {
    warn("{}; using the cached files (HF_HUB_OFFLINE=1 skips this check)", error.what());
    return path;
  }
}

}  // namespace

fs::path resolve_model(std::string_view model, const ResolveOptions& options) {
  if (model.empty()) fail<ArgumentError>("model", "the model's name is empty");
  if (std::error_code ignored; fs::exists(model, ignored)) return model;
  if (const auto name = parse_hub_name(model)) return resolve_hub_name(*name, options);
  fail<NotFoundError>(model,
                      "there is no such folder or file, and it is not a hub name such as "
                      "openai-community/gpt2");
}

std::shared_ptr<const ModelFiles> open_model_files(std::string_view model,
                                                   const ResolveOptions& options) {
  std::shared_ptr<const ModelFiles> files = ModelFiles::from_path(resolve_model(model, options));
  if (!holds_adapter(*files) || files->contains("config.json")) return files;
  const std::string base = adapter_base_name(*files);
  try {
    return with_adapter(ModelFiles::from_path(resolve_model(base, options)), files);
  } catch (const NotFoundError& error) {
    fail<NotFoundError>(
        files->name(),
        "cannot open its base: {}. If that has moved, give it as MODEL, and this as --adapter",
        error.what());
  }
}

}  // namespace weft
