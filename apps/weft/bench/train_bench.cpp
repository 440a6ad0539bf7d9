#include "train_bench.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "../output.h"
#include "core/fail.h"
#include "timing.h"
#include "train/defaults.h"
#include "train/setup.h"
#include "weft/models/create.h"

namespace weft::cli {
namespace {

constexpr int64_t gpt2_vocabulary = 50257, shakespeare_characters = 65;
constexpr int64_t corpus_tokens = 1 << 21;
// As in a real run, the host prepares a step while the GPU computes the one before.
constexpr int gpu_steps_per_run = 4;

TokenData random_tokens(int64_t vocab_size, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<int32_t> ids(corpus_tokens);
  for (int32_t& id : ids) id = static_cast<int32_t>(random() % vocab_size);
  return TokenData(ids);
}

std::vector<TrainConfig> each_architecture(const TrainConfig& all) {
  std::vector<TrainConfig> configs;
  ModelSettings unused = all.model;
  for (size_t start = 0; start <= all.arch->size();) {
    TrainConfig& config = configs.emplace_back(all);
    config.arch = all.arch->substr(start, all.arch->find(',', start) - start);
    start += config.arch->size() + 1;
    config.model.clear();
    for (const std::string& key : architecture_settings(*config.arch)) {
      if (all.model.contains(key)) config.model[key] = all.model.at(key);
      unused.erase(key);
    }
  }
  check_architecture(*configs.back().arch, unused);
  return configs;
}

std::string whole_number(const Json& report, const char* key) {
  return with_commas(std::llround(report[key].as<double>()));
}

std::string sizes_line(const Json& report) {
  return message("{}; batch {} (micro-batch {}) x {}; median of {} runs\n\n",
                 report["precision"].as_string(), whole_number(report, "batch"),
                 whole_number(report, "micro_batch"), whole_number(report, "context"),
                 whole_number(report, "repeats"));
}

std::vector<std::string> speed_headings() {
  return {"ms a step", "tokens/s", "slowest", "fastest", "dispatches", "peak memory"};
}

std::vector<std::string> speed_cells(const Json& report) {
  return {message("{:.2f}", 1e3 * report["step_seconds"].as<double>()),
          whole_number(report, "tokens_per_second"),
          whole_number(report, "slowest"),
          whole_number(report, "fastest"),
          whole_number(report, "dispatches"),
          format_bytes(report["peak_bytes"].as<uint64_t>())};
}

}  // namespace

Json bench_training(TrainConfig config, const Device& device, const TrainBenchOptions& bench) {
  if (config.from) fail<ArgumentError>("bench", "--train times a new model, so it takes no 'from'");
  config.fill_from({.preset = "gpt2", .batch = 8});
  config = train::with_preset(config);
  train::choose_schedule(config, corpus_tokens, device.info().kind);
  train::choose_precision(config, device);

  const int64_t vocab_size = config.tokenizer == "char" ? shakespeare_characters : gpt2_vocabulary;
  const TokenData tokens = random_tokens(vocab_size, *config.seed);
  const auto model = train::new_model(config, vocab_size, device);
  train::prepare_model(*model, config);
  const auto optimizer = train::make_optimizer(*model, config);
  const TrainerOptions options = train::trainer_options(config, bench.max_memory);
  Trainer trainer(*model, *optimizer, options);

  const bool is_slow = device.is_cpu() || device.info().kind == DeviceKind::software_gpu;
  const int steps = is_slow ? 1 : gpu_steps_per_run;
  std::vector<StepMetrics> history;
  const auto run_steps = [&](int count) {
    for (int i = 0; i < count; ++i) {
      trainer.step(shuffled_batch(tokens, options.batch, options.seed, trainer.steps()));
    }
    std::ranges::copy(trainer.take_metrics(), std::back_inserter(history));
  };
  const uint64_t dispatches = device.counters().dispatches;
  const Timing timing = measure([&] { run_steps(steps); }, bench.repeats, warm_up_seconds);
  if (bench.trace != nullptr) {
    bench.trace->record(message("{} {} step", model->architecture(), *config.precision),
                        [&] { run_steps(1); });
  }
  if (!std::isfinite(history.back().loss)) fail<Error>("bench", "the loss is not finite");

  const DeviceCounters counters = device.counters();
  const auto count = static_cast<double>(steps * options.batch.rows * options.batch.context);
  return Json::object({{"device", device.describe()},
                       {"architecture", model->architecture()},
                       {"parameters", model->parameter_count()},
                       {"precision", config.precision},
                       {"batch", config.batch},
                       {"micro_batch", trainer.micro_batch()},
                       {"context", config.context},
                       {"repeats", bench.repeats},
                       {"step_seconds", timing.median / steps},
                       {"tokens_per_second", count / timing.median},
                       {"slowest", count / timing.slowest},
                       {"fastest", count / timing.fastest},
                       {"dispatches", (counters.dispatches - dispatches) / history.size()},
                       {"peak_bytes", counters.peak_bytes_reserved},
                       {"steps", history.size()},
                       {"skipped_steps", std::ranges::count_if(history, &StepMetrics::skipped)},
                       {"first_loss", history.front().loss},
                       {"last_loss", history.back().loss}});
}

Json bench_architectures(TrainConfig config, const Device& device, const TrainBenchOptions& bench) {
  config.fill_from({.arch = "gpt2"});
  Json reports = Json::array();
  double first_speed = 0;
  for (const TrainConfig& own : each_architecture(config)) {
    device.release_cached_memory();
    device.reset_peak_memory();
    Json report = bench_training(own, device, bench);
    const auto speed = report["tokens_per_second"].as<double>();
    if (first_speed == 0) first_speed = speed;
    reports.push_back(report.set("share", speed / first_speed));
  }
  return Json::object({{"architectures", reports}});
}

void print_training_report(const Json& report) {
  print(message("{}, {} parameters, {}", report["architecture"].as_string(),
                whole_number(report, "parameters"), sizes_line(report)));
  print_table({speed_headings(), speed_cells(report)}, "rrrrrr");
  print(message("\nthe loss went from {:.4f} to {:.4f} in {} steps, of which {} were skipped\n",
                report["first_loss"].as<double>(), report["last_loss"].as<double>(),
                whole_number(report, "steps"), whole_number(report, "skipped_steps")));
}

void print_architectures_report(const Json& report) {
  const Json reports = report["architectures"];
  print(sizes_line(reports.items().front()));
  std::vector<std::vector<std::string>> rows = {speed_headings()};
  rows.back().insert(rows.back().begin(), {"architecture", "parameters", "share"});
  for (const Json& own : reports.items()) {
    std::vector<std::string>& row = rows.emplace_back(speed_cells(own));
    row.insert(row.begin(), {own["architecture"].as_string(), whole_number(own, "parameters"),
                             message("{:.3f}", own["share"].as<double>())});
  }
  print_table(rows, "lrrrrrrrr");
}

}  // namespace weft::cli
