#include "regression.h"

#include <algorithm>
#include <filesystem>

#include "../output.h"
#include "core/fail.h"

namespace weft::cli {
namespace {

// Runs in one process can agree more closely than two processes ever do.
constexpr double least_change = 0.02;

/// A test, named with all that its speed depends on.
struct Measured {
  std::string test;
  double median, slowest, fastest;
};

Measured token_rate(std::string test, const Json& row) {
  return {std::move(test), row["tokens_per_second"].as<double>(), row["slowest"].as<double>(),
          row["fastest"].as<double>()};
}

std::string model_name(const Json& report, const char* precision) {
  return message("{} of {}, {}", report["architecture"].as_string(),
                 with_commas(report["parameters"].as<int64_t>()), report[precision].as_string());
}

Measured training_rate(const Json& report) {
  return token_rate(message("{}: train {} x {}", model_name(report, "precision"),
                            report["batch"].dump(), report["context"].dump()),
                    report);
}

Measured kernel_rate(const Json& row) {
  const auto rate = row["rate"].as<double>();
  const double work = rate * row["seconds"].as<double>();
  return {message("{}, {}", row["name"].as_string(), row["form"].as_string()), rate,
          work / row["slowest_seconds"].as<double>(), work / row["fastest_seconds"].as<double>()};
}

std::vector<Measured> inference_rates(const Json& report) {
  const Json requests = report["requests"];
  const Json::Member rows[] = {
      {"prefill", report["prefill"]},
      {message("at depth {}, decode", report["depth"].value_or(0)), report["decode"]},
      {"1 request of", requests["one"]},
      {message("{} requests of", requests["count"].dump()), requests["all"]}};
  std::vector<Measured> all;
  for (const Json::Member& row : rows) {
    if (row.second.is_null()) continue;
    all.push_back(token_rate(
        message("{}: {} {}", model_name(report, "dtype"), row.first, row.second["tokens"].dump()),
        row.second));
  }
  return all;
}

std::vector<Measured> measurements_in(const Json& report) {
  if (report.contains("step_seconds")) return {training_rate(report)};
  const bool of_kernels = report.contains("kernels");
  if (!of_kernels && !report.contains("architectures")) return inference_rates(report);
  const Json rows = report[of_kernels ? "kernels" : "architectures"];
  std::vector<Measured> all;
  for (const Json& row : rows.items()) {
    all.push_back(of_kernels ? kernel_rate(row) : training_rate(row));
  }
  return all;
}

/// The part of a report that names the device and the repeats.
Json conditions_of(const Json& report) {
  const Json several = report["architectures"];
  return several.is_null() || several.items().empty() ? report : several.items().front();
}

const char* verdict_on(const Measured& before, const Measured& now) {
  if (now.fastest < (1 - least_change) * before.slowest) return "slower";
  return before.fastest < (1 - least_change) * now.slowest ? "faster" : "within noise";
}

}  // namespace

Json read_old_report(const std::filesystem::path& path) {
  Json report = read_json(path);
  if (!report.is_object() || measurements_in(report).empty()) {
    fail<FormatError>("bench", "{} holds no timings from 'weft bench --json'", path);
  }
  if (const int repeats = conditions_of(report)["repeats"].as<int>();
      repeats < least_repeats_to_compare) {
    fail<ArgumentError>("bench", "{} has --repeats {}, and it takes {} to measure the noise", path,
                        repeats, least_repeats_to_compare);
  }
  return report;
}

Json compare_reports(const Json& old_report, const Json& new_report) {
  const std::vector<Measured> old_tests = measurements_in(old_report);
  Json comparison = Json::array();
  for (const Measured& now : measurements_in(new_report)) {
    const auto before = std::ranges::find(old_tests, now.test, &Measured::test);
    if (before == old_tests.end()) {
      warn("{} lacks '{}'", old_report.source(), now.test);
      continue;
    }
    comparison.push_back(Json::object({{"test", now.test},
                                       {"old", before->median},
                                       {"new", now.median},
                                       {"ratio", now.median / before->median},
                                       {"verdict", verdict_on(*before, now)}}));
  }
  if (comparison.items().empty()) {
    fail<ArgumentError>("bench", "{} has other tests, such as '{}'", old_report.source(),
                        old_tests.front().test);
  }
  if (const Json device = conditions_of(old_report)["device"];
      device != conditions_of(new_report)["device"]) {
    warn("{} is from another device or driver: {}", old_report.source(), device.as_string());
  }
  return comparison;
}

void print_comparison(const Json& comparison) {
  std::vector<std::vector<std::string>> rows = {{"test", "old", "new", "ratio", ""}};
  for (const Json& row : comparison.items()) {
    rows.push_back({row["test"].as_string(), message("{:.1f}", row["old"].as<double>()),
                    message("{:.1f}", row["new"].as<double>()),
                    message("{:.3f}", row["ratio"].as<double>()), row["verdict"].as_string()});
  }
  print("\n");
  print_table(rows, "lrrrl");
}

void check_no_regression(const Json& comparison) {
  std::vector<std::string> slower;
  for (const Json& row : comparison.items()) {
    if (row["verdict"].as_string() == "slower") slower.push_back(row["test"].as_string());
  }
  if (!slower.empty()) fail<Error>("bench", "slower beyond the noise: {}", join(slower, "; "));
}

}  // namespace weft::cli
