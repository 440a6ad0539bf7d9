#include "backend/gpu/runtime/pacer.h"

#include <algorithm>
#include <cmath>

#include "backend/gpu/runtime/queue.h"

namespace weft::gpu {
namespace {

// The barrier between two dispatches, which their timestamps leave out.
constexpr double seconds_between_dispatches = 3e-6;
// Fewer workgroups than a GPU runs at once take no less time.
constexpr double fewest_groups = 16;
// Timing gives each dispatch a pass of its own, so estimates that hold are checked this seldom.
constexpr uint64_t submissions_between_checks = 32;

}  // namespace

double Pacer::seconds_for(const Command& command) const {
  const auto found = timings_.find(command.pipeline);
  const double rate =
      found != timings_.end() ? found->second.work / found->second.seconds : untimed_rate_;
  return seconds_between_dispatches + command.work / rate;
}

uint32_t Pacer::groups_within(const Command& command, double seconds) const {
  const double groups = command.divisible_groups;
  const double runs = std::ceil(seconds_for(command) / seconds);
  return static_cast<uint32_t>(std::min(groups, std::max(std::ceil(groups / runs), fewest_groups)));
}

bool Pacer::wants_time_of(const Command& command, uint64_t now) const {
  const auto found = timings_.find(command.pipeline);
  return found == timings_.end() || found->second.due <= now;
}

void Pacer::learn(const Command& command, double seconds, uint64_t now) {
  const double taken = std::max(seconds, 1e-6);  // browsers round timestamps, perhaps to 0
  const double surprise = (seconds_between_dispatches + taken) / seconds_for(command);
  Timing& timing = timings_[command.pipeline];
  timing.work = timing.work / 2 + std::max(command.work, 1.0);
  timing.seconds = timing.seconds / 2 + taken;
  timing.due = surprise > 0.5 && surprise < 2 ? now + submissions_between_checks : now;
}

}  // namespace weft::gpu
