#include "train/compare/folder.h"

#include <algorithm>

#include "core/fail.h"
#include "io/atomic_file.h"
#include "train/compare/report.h"
#include "train/config_json.h"
#include "train/run_folder.h"

namespace weft::train {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view in_folder = "compare";

/// Without what changes no figure. The data is checked by its content.
Json binding_settings(TrainConfig config) {
  config.data = config.val_data = std::nullopt;
  config.cache_dir = config.sample_prompt = std::nullopt;
  config.save_every = config.sample_tokens = std::nullopt;
  return to_json(config);
}

std::string shown(const Json& value) { return value.is_null() ? "the default" : value.dump(); }

void refuse_if_there(const fs::path& path) {
  if (!is_there(path)) return;
  fail<ArgumentError>(in_folder, "{} is not part of this comparison; choose another --out", path);
}

}  // namespace

ComparisonFolder::ComparisonFolder(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) fail<ArgumentError>(in_folder, "--out is required");
  std::error_code ignored;
  if (is_there(path_) && !fs::is_directory(path_, ignored)) {
    fail<ArgumentError>(in_folder, "{} is a file; --out names a folder", path_);
  }
  if (!has_record()) refuse_if_there(report());
}

bool ComparisonFolder::has_record() const { return is_there(record_file()); }

ComparisonRecord ComparisonFolder::open(const ComparisonRecord& wanted) {
  make_folder(path_);
  lock_ = platform::File(path_ / ".lock", platform::File::Mode::append);
  if (!lock_.try_lock()) fail<ArgumentError>(in_folder, "another process is training in {}", path_);

  ComparisonRecord record{wanted.settings, wanted.data_digest, wanted.device_kind};
  if (has_record()) record = read_comparison(record_file());
  check_agreement(record, wanted);
  std::vector<ComparedVariant>& variants = record.variants;
  for (ComparedVariant& variant : variants) {
    std::erase_if(variant.runs, [](const ComparedRun& run) {
      return run.status == ComparedRun::Status::waiting;
    });
  }
  std::erase_if(variants, [](const ComparedVariant& variant) { return variant.runs.empty(); });
  for (const ComparedVariant& variant : wanted.variants) {
    auto found = std::ranges::find(variants, variant.name, &ComparedVariant::name);
    if (found == variants.end()) {
      found = variants.insert(found, {variant.name, variant.config, variant.parameters});
    }
    add_runs(*found, variant);
  }
  return record;
}

void ComparisonFolder::check_agreement(const ComparisonRecord& earlier,
                                       const ComparisonRecord& wanted) const {
  const auto refuse = [&](const std::string& difference) {
    fail<ArgumentError>(in_folder,
                        "{} holds a comparison {}; repeat its command, or choose another --out",
                        path_, difference);
  };
  if (earlier.device_kind != wanted.device_kind) {
    refuse(message("on a {} device, not a {} one", earlier.device_kind, wanted.device_kind));
  }
  const Json before = binding_settings(earlier.settings), now = binding_settings(wanted.settings);
  for (const Json& settings : {before, now}) {
    for (const auto& [key, value] : settings.members()) {
      if (before[key] == now[key]) continue;
      refuse(message("whose {} is {}, not {}", key, shown(before[key]), shown(now[key])));
    }
  }
  if (earlier.data_digest != wanted.data_digest) refuse("on other data");
  for (const ComparedVariant& variant : wanted.variants) {
    const auto found = std::ranges::find(earlier.variants, variant.name, &ComparedVariant::name);
    if (found == earlier.variants.end() || found->parameters == variant.parameters) continue;
    refuse(message("in which {} has {} parameters, not {}", variant.name, found->parameters,
                   variant.parameters));
  }
}

void ComparisonFolder::add_runs(ComparedVariant& variant, const ComparedVariant& wanted) const {
  for (const ComparedRun& run : wanted.runs) {
    const auto found = std::ranges::find(variant.runs, run.seed, &ComparedRun::seed);
    if (found != variant.runs.end()) {
      found->folder = run.folder;  // so that a file never chooses where a run writes
      continue;
    }
    refuse_if_there(path_ / run.folder);
    variant.runs.push_back(run);
  }
  std::ranges::sort(variant.runs, {}, &ComparedRun::seed);
}

void ComparisonFolder::write(const ComparisonRecord& record) const {
  write_file_atomically(record_file(), to_json(record).dump(2) + "\n");
  write_file_atomically(report(), comparison_page(path_.string(), record.variants));
}

}  // namespace weft::train
