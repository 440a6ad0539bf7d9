// Elementwise work that waits, so that it can run as one kernel with the work that follows.
//
// Each thread has a list of waiting steps. The list does not keep their results alive, so a result
// that is dropped before the list runs is never written. Whatever touches memory on that thread
// runs the list first: a GPU's launches, transfers and replays, a CPU tensor's host_data, and the
// start of the CPU's parallel loops.
#pragma once

#include <functional>
#include <span>

#include "core/backend.h"

namespace weft {

/// Backend::elementwise for operands that broadcast to `out`.
void compute_at_once(Formula formula, std::span<const Operand> operands, DType compute,
                     const Tensor& out);
/// The same into a tensor that has just been made. Inside `deferring` it may wait.
void compute_fresh(Formula formula, std::span<const Operand> operands, DType compute,
                   const Tensor& out);
/// A contiguous copy of x as `dtype`, on the same terms.
Tensor fresh_copy(const Tensor& x, DType dtype);

/// Calls `work`, and leaves its last steps waiting.
void deferring(const std::function<void()>& work);
bool is_deferring();
/// Whether x views the result of a step that still waits.
bool is_waiting(const Tensor& x);

/// Runs the steps that wait on this thread.
void run_deferred();
/// Calls `work`, and then runs them, even if it throws. Inside `deferring` they go on waiting.
void then_run_deferred(const std::function<void()>& work);

}  // namespace weft
