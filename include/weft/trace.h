#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "weft/device.h"

namespace weft {

namespace gpu {
class Timeline;
}

/// When each of a GPU's kernels ran, for chrome://tracing or Perfetto.
class GpuTrace {
 public:
  /// Throws UnsupportedError for the CPU, or an adapter without timestamps.
  explicit GpuTrace(Device device);

  /// Runs `work` and waits for the device. Its kernels join the trace, in the category `label`.
  void record(std::string_view label, const std::function<void()>& work);
  /// Writes Chrome's trace event format. Throws IoError.
  void save(const std::filesystem::path& path) const;

 private:
  Device device_;
  std::shared_ptr<gpu::Timeline> timeline_;
};

}  // namespace weft
