#include "kernel_bench.h"

#include <algorithm>

#include "../output.h"
#include "core/fail.h"
#include "kernel_cases.h"
#include "weft/replay.h"

namespace weft::cli {
namespace {

// A wait for a GPU takes about 0.2 ms, so each timing covers enough calls to hide it.
constexpr double seconds_per_timing = 0.01;
// A GPU falls to its idle clock while a kernel compiles.
constexpr double seconds_to_raise_clock = 0.3;
constexpr double most_calls = 1000;

struct Form {
  std::string name;
  Device device;
};

std::vector<Form> open_forms(const Device& device, uint64_t max_memory) {
  if (device.is_cpu()) return {{"cpu", device}};
  const int index = std::stoi(device.info().id.substr(std::string_view("gpu:").size()));
  std::vector<Form> forms;
  const auto open = [&](const char* name, GpuProfile profile) {
    forms.push_back({name, Device::gpu({.index = index, .profile = profile})});
    forms.back().device.set_max_memory(max_memory);
  };
  open("baseline", GpuProfile::baseline);
  if (device.info().has("subgroups") || device.info().has("f16")) {
    open("subgroups", GpuProfile::subgroups);
  }
  if (device.info().has("matrix-units")) open("full", GpuProfile::full);
  return forms;
}

Timing time_calls(const Device& device, const std::function<void()>& call, int calls, int repeats,
                  double warm_up = seconds_per_timing) {
  Replay replay(device, [&] {
    for (int i = 0; i < calls; ++i) call();
  });
  const auto run = [&] {
    replay.run();
    device.synchronize();
  };
  const Timing all = measure(run, repeats, warm_up);
  return {all.median / calls, all.fastest / calls, all.slowest / calls};
}

Timing time_case(const KernelCase& kernel, const Device& device, int repeats) {
  const std::function<void()> call = kernel.prepare(device);
  int calls = 1;
  Timing timing = time_calls(device, call, calls, repeats, seconds_to_raise_clock);
  while (timing.median * calls < seconds_per_timing / 2 && calls < most_calls) {
    calls = static_cast<int>(std::min(seconds_per_timing / timing.median, most_calls));
    timing = time_calls(device, call, calls, repeats);
  }
  return timing;
}

}  // namespace

KernelReport bench_kernels(const Device& device, std::string_view filter, int repeats,
                           uint64_t max_memory) {
  const std::vector<KernelCase> cases = kernel_cases(device, filter);

  KernelReport report{.device = device.describe()};
  const std::vector<Form> forms = open_forms(device, max_memory);
  for (const Form& form : forms) report.forms.push_back(form.name);
  for (const KernelCase& kernel : cases) {
    KernelRow row{kernel.name, kernel.unit, kernel.work};
    for (const Form& form : forms) {
      row.timings.push_back(time_case(kernel, form.device, repeats));
      form.device.release_cached_memory();
    }
    report.rows.push_back(std::move(row));
  }
  return report;
}

Json to_json(const KernelReport& report) {
  Json kernels = Json::array();
  for (const KernelRow& row : report.rows) {
    for (size_t form = 0; form < report.forms.size(); ++form) {
      kernels.push_back(Json::object({{"name", row.name},
                                      {"form", report.forms[form]},
                                      {"seconds", row.timings[form].median},
                                      {"fastest_seconds", row.timings[form].fastest},
                                      {"slowest_seconds", row.timings[form].slowest},
                                      {"rate", row.rate(form)},
                                      {"unit", row.unit}}));
    }
  }
  return Json::object({{"device", report.device}, {"kernels", kernels}});
}

void print_kernel_report(const KernelReport& report) {
  std::vector<std::vector<std::string>> table = {{"kernel", "unit"}};
  for (const std::string& form : report.forms) table[0].insert(table[0].end(), {form, "us"});
  for (const KernelRow& row : report.rows) {
    std::vector<std::string> cells = {row.name, row.unit};
    for (size_t form = 0; form < report.forms.size(); ++form) {
      cells.push_back(message("{:.1f}", row.rate(form)));
      cells.push_back(message("{:.1f}", 1e6 * row.timings[form].median));
    }
    table.push_back(std::move(cells));
  }
  print_table(table, "ll" + std::string(2 * report.forms.size(), 'r'));
}

}  // namespace weft::cli
