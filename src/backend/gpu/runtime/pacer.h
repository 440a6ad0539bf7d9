#pragma once

#include <cstdint>
#include <unordered_map>

namespace weft::gpu {

struct Command;
struct Pipeline;

/// Turns a command's estimated work into seconds, by what its pipeline has taken on this device.
class Pacer {
 public:
  /// A pipeline that has not been timed is taken to do `work_a_second`.
  explicit Pacer(double work_a_second) : untimed_rate_(work_a_second) {}

  double seconds_for(const Command& command) const;
  /// How many workgroups to run at a time, so that each run of a divisible command takes `seconds`
  /// at most.
  uint32_t groups_within(const Command& command, double seconds) const;

  /// Whether the next submission with this command should be timed. `now` counts submissions.
  bool wants_time_of(const Command& command, uint64_t now) const;
  void learn(const Command& command, double seconds, uint64_t now);

 private:
  /// Sums in which older dispatches fade.
  struct Timing {
    double work = 0;
    double seconds = 0;
    uint64_t due = 0;
  };

  double untimed_rate_;
  std::unordered_map<const Pipeline*, Timing> timings_;
};

}  // namespace weft::gpu
