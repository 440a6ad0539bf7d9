#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "weft/device.h"

namespace weft {

class Recording;

/// A step that repeats, such as a decoded token or a training step.
///
/// The first run() calls the function and captures its GPU work; later ones submit that work again
/// without calling it. So shapes and plain numbers are fixed by the first run, and whatever changes
/// must live in tensors that outlast the step and are updated in place.
///
/// On the CPU every run() calls the function. So it does, after one warning, when the function
/// moves data between the host and the GPU.
class Replay {
 public:
  Replay(Device device, std::function<void()> step);

  void run();
  /// Whether run() now replays captured work.
  bool is_captured() const { return recording_ != nullptr; }

  /// Calls `effect` now and, if a step is being captured, again before each of its replays: for
  /// host state that follows the device's, such as a cache's length.
  static void on_host(const std::function<void()>& effect);

 private:
  void capture();

  Device device_;
  std::function<void()> step_;
  std::vector<std::function<void()>> host_effects_;
  std::shared_ptr<Recording> recording_;
  bool capture_tried_ = false;
};

}  // namespace weft
