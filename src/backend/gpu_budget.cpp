#include "weft/gpu_budget.h"

#include <cmath>

#include "backend/gpu/adapters.h"
#include "core/fail.h"

namespace weft {

void set_gpu_budget(const Device& device, const GpuBudget& budget) {
  if (!std::isfinite(budget.milliseconds) || budget.milliseconds < 0) {
    fail<ArgumentError>("gpu budget", "the milliseconds must be finite and 0 or more, not {}",
                        budget.milliseconds);
  }
  if (budget.max_queued < 0 || budget.max_queued > gpu::max_queued_submissions) {
    fail<ArgumentError>("gpu budget", "max_queued must be from 0 to {}, not {}",
                        gpu::max_queued_submissions, budget.max_queued);
  }
  if (device.is_cpu()) return;
  const int by_default = budget.milliseconds > 0 ? 1 : gpu::max_queued_submissions;
  gpu::limit_submissions(device, budget.milliseconds / 1e3,
                         budget.max_queued > 0 ? budget.max_queued : by_default);
}

}  // namespace weft
