#include "weft/replay.h"

#include <utility>

#include "core/backend.h"
#include "core/random_state.h"

namespace weft {
namespace {

// The effects of the step that this thread is capturing.
thread_local std::vector<std::function<void()>>* capturing_effects = nullptr;

}  // namespace

Replay::Replay(Device device, std::function<void()> step)
    : device_(std::move(device)), step_(std::move(step)) {
  default_random_state(device_);  // the step may draw from it, and could not upload it then
}

void Replay::run() {
  const bool inside_capture = capturing_effects != nullptr;  // the outer one records this step
  if (recording_ && !inside_capture) {
    for (const auto& effect : host_effects_) effect();
    recording_->replay();
  } else if (capture_tried_ || inside_capture) {
    step_();
  } else {
    capture();
  }
}

void Replay::capture() {
  struct Scope {
    ~Scope() { capturing_effects = nullptr; }
  } const scope;
  host_effects_.clear();
  capturing_effects = &host_effects_;
  recording_ = device_.backend().capture(step_);
  capture_tried_ = true;
}

void Replay::on_host(const std::function<void()>& effect) {
  effect();
  if (capturing_effects != nullptr) capturing_effects->push_back(effect);
}

}  // namespace weft
