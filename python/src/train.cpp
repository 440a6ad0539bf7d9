#include "binding.h"
#include "weft/train/run.h"

namespace weft::python {
namespace {

void start_run(TrainingRun* self, const std::vector<std::pair<std::string, std::string>>& settings,
               const std::optional<std::filesystem::path>& file, const Device& device, bool resume,
               std::optional<int64_t> stop_after, const Communicator& ranks) {
  TrainConfig config;
  for (const auto& [key, value] : settings) config.set(key, value);
  if (file) config.fill_from(TrainConfig::from_file(*file));
  new (self) TrainingRun(config, {.device = device,
                                  .resume = resume,
                                  .stop_after = stop_after,
                                  .on_download = [](const DownloadProgress&) { check_signals(); },
                                  .ranks = ranks});
}

Fields summary_of(const TrainingRun& run) {
  const RunSummary& summary = run.summary();
  return fields("status", to_string(summary.status), "steps", summary.steps, "train_loss",
                summary.train_loss, "val_loss", summary.val_loss, "best_val_loss",
                summary.best_val_loss, "tokens_per_second", summary.tokens_per_second);
}

std::vector<Fields> history_of(const TrainingRun& run) {
  std::vector<Fields> rows;
  for (const StepMetrics& row : run.history()) {
    rows.push_back(fields("step", row.step, "loss", row.loss, "lr", row.learning_rate, "grad_norm",
                          row.gradient_norm, "val_loss", row.val_loss, "extra", row.extra));
  }
  return rows;
}

const Family train_family("train", [](nb::module_& module) {
  nb::class_<TrainingRun>(module, "TrainingRun")
      .def("__init__", start_run, "settings"_a, "file"_a.none(), "device"_a, "resume"_a,
           "stop_after"_a.none(), "ranks"_a, no_gil)
      .def("step", &TrainingRun::step, no_gil)
      .def("pause", &TrainingRun::pause, no_gil)
      .def("summary", summary_of)
      .def("history", history_of);
});

}  // namespace
}  // namespace weft::python
