#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/gpu/runtime/bind_groups.h"
#include "backend/gpu/runtime/pacer.h"
#include "backend/gpu/runtime/timeline.h"
#include "weft/shape.h"

namespace weft::gpu {

struct Pipeline {
  Resource resource;
  const char* name;
  bool immediates;
};

/// The most bytes of parameters that a kernel can have, and their spacing in the uniform buffer.
constexpr size_t parameter_slot_bytes = 256;
constexpr int64_t max_groups_an_axis = 65535;

/// One dispatch, ready to be submitted any number of times.
struct Command {
  const Pipeline* pipeline;
  std::shared_ptr<BindGroup> bind_group;
  std::array<uint32_t, 2> groups;
  std::array<uint32_t, parameter_slot_bytes / 4> parameters;
  double work;  ///< roughly, in floating-point operations
  Shape sizes;  ///< tells a kernel's uses apart in a profile
  /// If not 0, any run of these workgroups can be dispatched alone: parameters[0] names its first.
  uint32_t divisible_groups = 0;
  double flops = 0, bytes = 0;  ///< what it cannot do with less of, for a trace
};

/// A copy on its way to a buffer that the host can read.
struct Download {
  Resource staging;
  uint64_t capacity;
  std::shared_ptr<Resource> submission;
};

/// Gathers commands into batches, and keeps them in order with uploads and downloads.
class Queue {
 public:
  Queue(const DriverDevice& driver, const Capabilities& capabilities);

  /// The most work in one submission, which keeps it short of a desktop's watchdog.
  double work_budget() const { return work_budget_; }
  /// What a pipeline without immediates binds after its storage buffers.
  WeftBinding parameter_binding() const { return {uniforms_.handle(), 0, parameter_slot_bytes}; }

  /// The GPU time of a submission (0 is no limit), and how many may be unfinished. Unlike the
  /// rest, this needs no lock.
  void set_limits(double seconds, size_t max_in_flight);

  void push(const Command& command);
  /// Hands over short batches, so that the GPU works while the host is still recording.
  void flush_if_due();
  void flush();
  void synchronize();

  /// Offsets and sizes are multiples of 4.
  void upload(WeftHandle buffer, uint64_t offset, std::span<const std::byte> bytes);
  Download start_download(const WeftBinding& source, bool is_counted = true);
  bool is_ready(const Download& download) const { return driver_.is_done(*download.submission); }
  void finish_download(Download& download, std::span<std::byte> destination);

  void set_profiling(bool enabled);
  std::vector<KernelTime> take_profile();
  /// Later kernels are timed for `timeline`, which may be null. Returns the one before.
  std::shared_ptr<Timeline> trace_into(std::shared_ptr<Timeline> timeline);

  /// The counts of work and of bytes moved; the memory fields stay 0.
  const DeviceCounters& counters() const { return counters_; }

 private:
  struct TimedBatch {
    std::vector<Command> commands;
    Resource timestamps;
    std::shared_ptr<Resource> submission;
    Interval submitted;
  };

  void append(const Command& command, double seconds_limit);
  bool has_pending_use(WeftHandle buffer) const;
  bool can_time() const;
  bool should_time(std::span<const Command> commands) const;
  void wait_closely(const Resource& submission);
  void submit(const WeftBinding& read_source = {}, WeftHandle read_target = 0);
  void collect_times();
  void collect_all_times();
  void add_to_profile(const Command& command, double seconds);

  const DriverDevice& driver_;
  double work_budget_;
  bool has_timestamps_;
  bool shares_the_cpu_;
  Resource uniforms_;
  bool stays_awake_ = false;
  std::atomic<double> seconds_limit_ = 0;
  std::atomic<size_t> max_in_flight_;
  Pacer pacer_;

  std::vector<Command> commands_;
  size_t due_commands_ = 0;
  double pending_work_ = 0;
  double pending_seconds_ = 0;
  uint64_t staged_bytes_ = 0;
  std::deque<std::shared_ptr<Resource>> in_flight_;
  std::deque<TimedBatch> timed_;
  std::vector<Resource> spare_staging_;

  bool profiling_ = false;
  std::map<std::string, KernelTime> profile_;
  std::shared_ptr<Timeline> timeline_;
  uint64_t first_tick_ = 0;  // a double could not hold the whole count
  DeviceCounters counters_;
};

}  // namespace weft::gpu
