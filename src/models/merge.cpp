// From a base and its adapter to a folder of full weights.
#include "core/fail.h"
#include "io/atomic_folder.h"
#include "weft/io/adapter_files.h"
#include "weft/io/model_summary.h"
#include "weft/models/adapter.h"
#include "weft/models/load.h"
#include "weft/text/tokenizer.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

/// The folder's full path, with its parent made.
fs::path prepare_unused(const fs::path& folder) {
  std::error_code error;
  fs::path path = fs::weakly_canonical(fs::absolute(folder, error), error);
  if (!path.has_filename()) path = path.parent_path();
  if (fs::exists(path, error) && !(fs::is_directory(path, error) && fs::is_empty(path, error))) {
    fail<ArgumentError>("merge", "{} exists; name a new or empty folder", folder);
  }
  fs::create_directories(path.parent_path(), error);
  if (error) fail<NotFoundError>(folder.string(), "cannot make the folder: {}", error.message());
  return path;
}

}  // namespace

DType save_merged_model(const ModelFiles& files, const fs::path& folder,
                        std::optional<DType> dtype) {
  if (!holds_adapter(files)) {
    fail<ArgumentError>("merge", "{} has no adapter; give a PEFT folder, or add --adapter",
                        files.name());
  }
  const fs::path path = prepare_unused(folder);
  // Even for a bf16 base: its eight bits would round much of a small update away.
  if (!dtype) dtype = summarize_model(files).dtype == "f32" ? DType::f32 : DType::f16;
  const auto model = load_model(files, {.dtype = dtype});
  merge_adapter(*model);
  replace_folder(path, [&](const fs::path& fresh) {
    if (Tokenizer::present_in(files)) Tokenizer::load(files).save(fresh);
    model->save(fresh);
  });
  return *dtype;
}

}  // namespace weft
