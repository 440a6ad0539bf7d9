#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft {

class Backend;

enum class DeviceKind { cpu, discrete_gpu, integrated_gpu, virtual_gpu, software_gpu };

/// "cpu", "discrete", "integrated", "virtual" or "software".
std::string_view to_string(DeviceKind kind);

struct DeviceInfo {
  std::string id;  ///< "cpu" or "gpu:N"
  std::string name;
  DeviceKind kind = DeviceKind::cpu;
  std::string driver;  ///< the graphics API and its driver, or the CPU's instruction set
  std::vector<std::string> features;  ///< "f16", "subgroups", "matrix-units", "timestamps", …
  std::vector<std::pair<std::string, uint64_t>> limits;

  bool has(std::string_view feature) const;
};

/// The most that GPU kernels may assume. Each level includes the ones before it.
enum class GpuProfile {
  baseline,   ///< WebGPU's defaults: no f16, subgroups or immediates, 128 MiB bindings
  subgroups,  ///< f16, subgroups and the adapter's own limits
  full,       ///< matrix units too
};

struct GpuOptions {
  /// N of "gpu:N". Default: a discrete GPU, else an integrated one, else any other adapter.
  std::optional<int> index;
  /// Default: the environment's WEFT_GPU_PROFILE, else full.
  std::optional<GpuProfile> profile;
  /// Lowers the size above which a kernel's operands are split; 0 leaves it alone.
  uint64_t max_binding_bytes = 0;

  bool operator==(const GpuOptions&) const = default;
};

/// Totals since the device was opened, and its memory now.
struct DeviceCounters {
  uint64_t dispatches = 0;
  uint64_t submits = 0;
  uint64_t bytes_uploaded = 0;
  uint64_t bytes_downloaded = 0;
  uint64_t bytes_in_use = 0;    ///< held by live tensors
  uint64_t bytes_reserved = 0;  ///< all buffers, with those kept for reuse
  uint64_t peak_bytes_reserved = 0;
};

struct KernelTime {
  std::string kernel;
  uint64_t calls = 0;
  double seconds = 0;
};

/// Where tensors live and ops run. A cheap handle: copies name the same device.
class Device {
 public:
  static Device cpu();
  /// Equal options give the same device while it is held and not lost. Throws DeviceError.
  static Device gpu(const GpuOptions& options = {});
  /// A discrete GPU, else an integrated one, else the CPU; never a software adapter.
  static Device automatic();
  /// From "auto", "cpu", "gpu" or "gpu:N".
  static Device open(std::string_view name);
  /// The CPU and every adapter, without opening any.
  static std::vector<DeviceInfo> list();

  const DeviceInfo& info() const;
  /// One line, such as "gpu:0 NVIDIA H100 (discrete, Vulkan 570.86)".
  std::string describe() const;
  bool is_cpu() const { return info().kind == DeviceKind::cpu; }

  /// Starts all recorded work without waiting for it.
  void flush() const;
  /// Waits for all recorded work.
  void synchronize() const;

  DeviceCounters counters() const;
  void reset_peak_memory() const;
  /// An allocation that would pass `bytes` throws OutOfMemoryError; 0 lifts the cap.
  void set_max_memory(uint64_t bytes) const;
  /// Frees the buffers that are kept for reuse.
  void release_cached_memory() const;

  /// Times every GPU kernel from now on. WEFT_PROFILE=1 does so from the start, and logs the
  /// table when the device closes.
  void set_profiling(bool enabled) const;
  /// Returns and clears the times so far, largest first.
  std::vector<KernelTime> take_profile() const;

  bool operator==(const Device&) const = default;

  // For the library's own use.
  explicit Device(std::shared_ptr<Backend> backend);
  Backend& backend() const { return *backend_; }

 private:
  std::shared_ptr<Backend> backend_;
};

/// How many threads CPU ops use; 0 restores the default, one for each available core.
void set_cpu_threads(int count);
int cpu_threads();

}  // namespace weft
