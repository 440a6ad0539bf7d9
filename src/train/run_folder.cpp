#include "train/run_folder.h"

#include <cmath>

#include "core/fail.h"
#include "io/atomic_file.h"
#include "io/atomic_folder.h"
#include "io/text_file.h"
#include "train/config_json.h"
#include "weft/io/safetensors.h"

namespace weft::train {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
constexpr const char* record_format = "weft-run";
constexpr const char* progress_format = "weft-trainer";
constexpr const char* progress_file = "trainer.json";
constexpr const char* optimizer_file = "optimizer.safetensors";

bool is_run_record(const fs::path& path) {
  try {
    read_versioned(path, record_format);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// Those that a killed run was writing.
void remove_unfinished_files(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (AtomicFile::is_temporary(entry.path())) fs::remove(entry.path(), ignored);
  }
}

}  // namespace

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

Json versioned(const char* format) {
  return Json::object({{"format", format}, {"version", format_version}});
}

Json read_versioned(const fs::path& path, const char* format) {
  Json json = read_json(path);
  if (json["format"] != Json(format)) json["format"].reject(message("must be \"{}\"", format));
  if (const int version = json["version"].as<int>(); version != format_version) {
    fail<UnsupportedError>(path.string(), "this is version {}, and this Weft reads version {}",
                           version, format_version);
  }
  return json;
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) return;
  const std::string what = message("cannot make the folder: {}", error.message());
  if (error == std::errc::no_space_on_device) fail<IoError>(path.string(), "{}", what);
  fail<NotFoundError>(path.string(), "{}", what);
}

std::vector<Json> StepLog::open(const fs::path& path, int64_t step) {
  const std::string text = step > 0 && is_there(path) ? decode_text(read_file_bytes(path)) : "";
  std::vector<Json> rows;
  size_t kept = 0;
  // A kill may have cut the last row short, or left zeros in place of those not yet synced.
  for (size_t end = 0; (end = text.find('\n', kept)) != std::string::npos; kept = end + 1) {
    const std::string_view line = std::string_view(text).substr(kept, end - kept);
    if (line.find('\0') != std::string_view::npos) break;
    if (line.find_first_not_of(" \r") == std::string_view::npos) continue;
    Json row = Json::parse(line, message("{} row {}", path, rows.size() + 1));
    if (row["step"].as<int64_t>() > step) break;
    rows.push_back(std::move(row));
  }
  write_file_atomically(path, std::string_view(text).substr(0, kept));
  file_ = platform::File(path, platform::File::Mode::append);
  return rows;
}

void StepLog::append(const Json& row) {
  const std::string line = row.dump() + "\n";
  file_.write(std::as_bytes(std::span(line)));
}

Json to_json(const StepMetrics& metrics) {
  const auto number = [](double value) { return Json(static_cast<float>(value)); };
  Json row = Json::object({{"step", metrics.step},
                           {"loss", number(metrics.loss)},
                           {"lr", number(metrics.learning_rate)},
                           {"grad_norm", number(metrics.gradient_norm)}});
  if (metrics.skipped) row.set("skipped", true);
  if (metrics.val_loss) row.set("val_loss", *metrics.val_loss);
  for (const auto& [name, value] : metrics.extra) {
    if (!row.contains(name)) row.set(name, number(value));
  }
  return row;
}

StepMetrics metrics_from_json(const Json& row) {
  const auto number = [](const Json& value) { return value.value_or<float>(NAN); };
  StepMetrics metrics{.step = row["step"].as<int64_t>(),
                      .loss = number(row["loss"]),
                      .learning_rate = number(row["lr"]),
                      .gradient_norm = number(row["grad_norm"]),
                      .skipped = row["skipped"].value_or(false),
                      .val_loss = row["val_loss"].as_optional<double>()};
  const Json standard = to_json(metrics);
  for (const auto& [name, value] : row.members()) {
    if (!standard.contains(name)) metrics.extra[name] = number(value);
  }
  return metrics;
}

Json to_json(const RunSummary& summary) {
  const auto train_loss =
      summary.train_loss ? Json(static_cast<float>(*summary.train_loss)) : Json();
  const auto [transfer, wait, overlapped] = summary.communication;
  const Json communication = Json::object(
      {{"transfer_seconds", transfer}, {"wait_seconds", wait}, {"overlapped_share", overlapped}});
  return Json::object({{"steps", summary.steps},
                       {"train_loss", train_loss},
                       {"val_loss", summary.val_loss},
                       {"best_val_loss", summary.best_val_loss},
                       {"tokens_per_second", summary.tokens_per_second},
                       {"best_step", summary.best_step},
                       {"initial_val_loss", summary.initial_val_loss},
                       {"ranks", summary.ranks},
                       {"communication", summary.ranks > 1 ? communication : Json()},
                       {"status", to_string(summary.status)}});
}

void RunFolder::check_unused() const {
  std::error_code ignored;
  if (is_there(path_) && !fs::is_directory(path_, ignored)) {
    fail<ArgumentError>("train", "{} is a file; --out names a folder", path_);
  }
  // A run that failed before its first step left nothing worth keeping.
  const bool is_run = is_run_record(record());
  for (const fs::path& file : {last(), best(), metrics(), samples(), report(), record()}) {
    if (!is_there(file)) continue;
    if (!is_run) fail<ArgumentError>("train", "{} exists; choose another --out", file);
    if (file == record() || fs::is_empty(file, ignored)) continue;
    fail<ArgumentError>(
        "train", "{} already holds a run; continue it with --resume, or choose another --out",
        path_);
  }
}

void RunFolder::lock() {
  const fs::path file = path_ / ".lock";
  const bool was_used = is_there(file);
  lock_ = platform::File(file, platform::File::Mode::append);
  if (!lock_.try_lock()) fail<ArgumentError>("train", "another process is training in {}", path_);
  if (was_used) remove_unfinished_files(path_);
}

void RunFolder::create() {
  make_folder(path_);
  lock();
  check_unused();
}

RunRecord RunFolder::reopen() {
  if (!has_record()) fail<NotFoundError>("train", "{} holds no run to resume", path_);
  const Json json = read_versioned(record(), record_format);
  lock();
  recover_folder(last());
  recover_folder(best());
  return {.config = config_from_json(json["config"]),
          .data_digest = json["data_digest"].as_string()};
}

void RunFolder::write_record(const RunRecord& run, const RunSummary& summary) const {
  TrainConfig config = run.config;
  config.out.reset();  // the folder may move
  const Json json = versioned(record_format)
                        .set("config", to_json(config))
                        .set("device", run.device)
                        .set("parameters", run.parameters)
                        .set("vocab_size", run.vocab_size)
                        .set("train_tokens", run.train_tokens)
                        .set("val_tokens", run.val_tokens)
                        .set("data_digest", run.data_digest)
                        .set("summary", to_json(summary));
  write_file_atomically(record(), json.dump(2) + "\n");
}

void RunFolder::save_checkpoint(const std::function<void(const fs::path&)>& save_model,
                                const Progress& progress, const optim::Optimizer* optimizer) {
  finish_checkpoint();
  const RunSummary& summary = progress.summary;
  // No timing, so that equal runs save equal bytes.
  const Json state = versioned(progress_format)
                         .set("step", summary.steps)
                         .set("train_loss", summary.train_loss)
                         .set("val_loss", summary.val_loss)
                         .set("best_val_loss", summary.best_val_loss)
                         .set("best_step", summary.best_step)
                         .set("initial_val_loss", summary.initial_val_loss)
                         .set("evaluations_since_best", progress.evaluations_since_best);
  const fs::path target = optimizer != nullptr ? last() : best();
  draft_folder(target, [&](const fs::path& folder) {
    save_model(folder);
    write_file_atomically(folder / progress_file, state.dump(2) + "\n");
    if (optimizer == nullptr) return;
    std::vector<std::pair<std::string, Tensor>> tensors;
    for (auto& [name, tensor] : optimizer->state()) tensors.emplace_back(std::move(name), tensor);
    save_safetensors(folder / optimizer_file, tensors);
  });
  commit_ = std::async(commit_folder, target);
}

void RunFolder::check_checkpoint() {
  if (commit_.valid() && commit_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout) {
    commit_.get();
  }
}

void RunFolder::finish_checkpoint() {
  if (commit_.valid()) commit_.get();
}

bool RunFolder::has_last() const { return is_there(last()); }

Progress RunFolder::restore(optim::Optimizer& optimizer) const {
  const Json state = read_versioned(last() / progress_file, progress_format);
  const Safetensors file(last() / optimizer_file);
  std::vector<nn::NamedTensor> tensors;
  for (const TensorInfo& info : file.tensors())
    tensors.push_back({info.name, file.read(info.name)});
  optimizer.load_state(tensors);

  const auto step = state["step"].as<int64_t>();
  if (step != optimizer.steps()) state["step"].reject(message("differs from {}'s", optimizer_file));
  return {.summary = {.steps = step,
                      .train_loss = state["train_loss"].as_optional<double>(),
                      .val_loss = state["val_loss"].as_optional<double>(),
                      .best_val_loss = state["best_val_loss"].as_optional<double>(),
                      .best_step = state["best_step"].as_optional<int64_t>(),
                      .initial_val_loss = state["initial_val_loss"].as_optional<double>()},
          .evaluations_since_best = state["evaluations_since_best"].as<int64_t>()};
}

}  // namespace weft::train
