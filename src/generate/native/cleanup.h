#pragma once

namespace weft {

/// While one lives, wait_for_cleanup() waits.
class PendingCleanup {
 public:
  PendingCleanup();
  PendingCleanup(const PendingCleanup&) = delete;
  PendingCleanup& operator=(const PendingCleanup&) = delete;
  ~PendingCleanup();
};

/// Makes this thread call wait_for_cleanup() as it ends; now, if it is ending already. exit() ends
/// the calling thread before it destroys any static, so no cleanup outlasts the GPU's driver.
void wait_for_cleanup_at_exit();

/// Exempts this thread from that: the cleanup that it would wait for may be its own work.
void mark_as_background_thread();

}  // namespace weft
