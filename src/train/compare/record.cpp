#include "train/compare/record.h"

#include <algorithm>

#include "train/config_json.h"
#include "train/run_folder.h"

namespace weft::train {
namespace {

constexpr const char* format = "weft-compare";
constexpr std::string_view status_names[] = {"waiting", "unfinished", "finished", "diverged",
                                             "failed"};

Json spread_json(const std::optional<Spread>& spread) {
  return spread ? Json::object({{"mean", spread->mean}, {"std", spread->deviation}}) : Json();
}

Json run_json(const ComparedRun& run) {
  Json evaluations = Json::array();
  for (const auto& [step, loss] : run.evaluations) {
    evaluations.push_back(Json::object({{"step", step}, {"val_loss", loss}}));
  }
  return Json::object({{"seed", run.seed},
                       {"folder", run.folder},
                       {"status", to_string(run.status)},
                       {"problem", run.problem.empty() ? Json() : run.problem},
                       {"device", run.device},
                       {"steps", run.steps},
                       {"tokens_per_second", run.tokens_per_second},
                       {"peak_bytes", run.peak_bytes},
                       {"evaluations", evaluations}});
}

Json variant_json(const ComparedVariant& variant) {
  Json curve = Json::array(), runs = Json::array();
  for (const auto& [step, loss] : variant.curve()) {
    curve.push_back(spread_json(loss).set("step", step));
  }
  for (const ComparedRun& run : variant.runs) runs.push_back(run_json(run));
  return Json::object({{"name", variant.name},
                       {"architecture", variant.config.arch},
                       {"parameters", variant.parameters},
                       {"finished_runs", variant.finished_runs()},
                       {"best_val_loss", spread_json(variant.best_val_loss())},
                       {"val_loss", spread_json(variant.val_loss())},
                       {"tokens_per_second", spread_json(variant.tokens_per_second())},
                       {"peak_bytes", spread_json(variant.peak_bytes())},
                       {"config", to_json(variant.config)},
                       {"curve", curve},
                       {"runs", runs}});
}

ComparedRun read_run(const Json& json) {
  const auto* status = std::ranges::find(status_names, json["status"].as_string());
  if (status == std::end(status_names)) json["status"].reject("is not a run's status");
  ComparedRun run{.seed = json["seed"].as<uint64_t>(),
                  .folder = json["folder"].as_string(),
                  .status = static_cast<ComparedRun::Status>(status - status_names),
                  .problem = json["problem"].value_or(""),
                  .device = json["device"].as_string(),
                  .steps = json["steps"].as<int64_t>(),
                  .tokens_per_second = json["tokens_per_second"].as<double>(),
                  .peak_bytes = json["peak_bytes"].as<uint64_t>()};
  for (const Json& row : json["evaluations"].items()) {
    run.evaluations.push_back({row["step"].as<int64_t>(), row["val_loss"].as<double>()});
  }
  if (run.status == ComparedRun::Status::finished && run.evaluations.empty()) {
    json["evaluations"].reject("cannot be empty in a finished run");
  }
  return run;
}

}  // namespace

Json to_json(const ComparisonRecord& record) {
  Json variants = Json::array();
  for (const ComparedVariant& variant : record.variants) variants.push_back(variant_json(variant));
  return versioned(format)
      .set("settings", to_json(record.settings))
      .set("data_digest", record.data_digest)
      .set("device_kind", record.device_kind)
      .set("variants", variants);
}

ComparisonRecord read_comparison(const std::filesystem::path& path) {
  const Json json = read_versioned(path, format);
  ComparisonRecord record{config_from_json(json["settings"]), json["data_digest"].as_string(),
                          json["device_kind"].as_string()};
  for (const Json& item : json["variants"].items()) {
    ComparedVariant variant{item["name"].as_string(), config_from_json(item["config"]),
                            item["parameters"].as<int64_t>()};
    for (const Json& run : item["runs"].items()) variant.runs.push_back(read_run(run));
    record.variants.push_back(std::move(variant));
  }
  return record;
}

}  // namespace weft::train

std::string_view weft::to_string(ComparedRun::Status status) {
  return train::status_names[static_cast<int>(status)];
}
