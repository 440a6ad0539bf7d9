#pragma once

#include <string>
#include <vector>

#include "io/json.h"
#include "timing.h"
#include "weft/device.h"

namespace weft::cli {

struct KernelRow {
  std::string name, unit;
  double work = 0;
  std::vector<Timing> timings;  ///< of one call, for each form

  /// In `unit`.
  double rate(size_t form) const { return work / timings[form].median / 1e9; }
};

struct KernelReport {
  std::string device;
  std::vector<std::string> forms;  ///< "cpu", or each GpuProfile that the adapter reaches
  std::vector<KernelRow> rows;
};

/// Times the cases whose names contain `filter`.
KernelReport bench_kernels(const Device& device, std::string_view filter, int repeats,
                           uint64_t max_memory);

Json to_json(const KernelReport& report);
void print_kernel_report(const KernelReport& report);
/// A bar for each case and form, relative to the case's fastest form.
std::string to_svg(const KernelReport& report);

}  // namespace weft::cli
