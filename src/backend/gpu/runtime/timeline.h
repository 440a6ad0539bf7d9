#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft::gpu {

/// Seconds since an arbitrary start.
double host_seconds();

struct Interval {
  double start, end;  ///< in seconds
};

/// Kernels, and the submissions that held them, for a Chrome trace.
class Timeline {
 public:
  struct Kernel {
    std::string name, sizes;
    Interval time;  ///< by the GPU's clock
    double flops, bytes;
  };

  /// Later batches are dropped, with a warning.
  static constexpr size_t max_kernels = 1'000'000;

  explicit Timeline(std::string device) : device_(std::move(device)) {}

  /// The category of the batches that follow.
  void set_label(std::string_view label) { label_ = label; }
  /// `submitted` is by host_seconds().
  void add_batch(Interval submitted, std::vector<Kernel> kernels);
  /// Throws IoError.
  void save(const std::filesystem::path& path) const;

 private:
  struct Batch {
    std::string label;
    Interval submitted;
    std::vector<Kernel> kernels;
  };

  std::string device_, label_ = "kernel";
  std::vector<Batch> batches_;
  size_t kernel_count_ = 0;
};

}  // namespace weft::gpu
