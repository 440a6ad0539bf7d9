#include "backend/cpu/platform.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <limits>
#include <thread>

#if defined(__linux__)
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace weft::cpu {
namespace {

constexpr const char* unknown_name = "processor";

int hardware_threads() {
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

#if defined(__linux__)

namespace {

// The rest of the file's first line that starts with `prefix`.
std::string line_after(const char* path, const std::string& prefix) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(prefix)) return line.substr(prefix.size());
  }
  return {};
}

// In cores. A quota may be set on the group or on any group above it.
double cgroup_quota() {
  double cores = std::numeric_limits<double>::infinity();
  const auto limit_by = [&](std::istream& quota_file, std::istream& period_file) {
    double quota = 0;
    double period = 0;
    if (quota_file >> quota && period_file >> period && quota > 0 && period > 0) {
      cores = std::min(cores, quota / period);
    }
  };
  std::ifstream v1_quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream v1_period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  limit_by(v1_quota, v1_period);
  std::string group = line_after("/proc/self/cgroup", "0::") + "/";
  for (size_t slash = 0; (slash = group.rfind('/')) != std::string::npos;) {
    group.resize(slash);
    std::ifstream v2("/sys/fs/cgroup" + group + "/cpu.max");
    limit_by(v2, v2);
  }
  return cores;
}

}  // namespace

int available_cores() {
  cpu_set_t mask;
  const int allowed =
      sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : hardware_threads();
  return static_cast<int>(std::min<double>(allowed, std::ceil(cgroup_quota())));
}

std::string processor_name() {
  const std::string line = line_after("/proc/cpuinfo", "model name");
  const size_t start = line.find_first_not_of(" \t:");
  return start == std::string::npos ? unknown_name : line.substr(start);
}

void prefer_huge_pages(std::byte* data, size_t bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t skipped = page - reinterpret_cast<uintptr_t>(data) % page;
  if (bytes > skipped) madvise(data + skipped, bytes - skipped, MADV_HUGEPAGE);
}

#else

int available_cores() { return hardware_threads(); }

std::string processor_name() {
#if defined(__APPLE__)
  char name[256] = {};
  size_t size = sizeof name - 1;
  if (sysctlbyname("machdep.cpu.brand_string", name, &size, nullptr, 0) == 0) return name;
#endif
  return unknown_name;
}

void prefer_huge_pages(std::byte* /*data*/, size_t /*bytes*/) {}

#endif

}  // namespace weft::cpu
