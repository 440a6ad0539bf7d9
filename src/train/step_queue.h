#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <utility>

#include "core/fail.h"
#include "train/defaults.h"

namespace weft::train {

/// Keeps a device a few training steps ahead of the host, up to a goal. `Pending` is what a step
/// will report, with ready() and result(). After a failure every call fails in the same way.
template <class Pending>
class StepQueue {
 public:
  /// `start` is given the step's number, from 1.
  StepQueue(const Device& device, std::function<Pending(int64_t step)> start)
      : device_(device), start_(std::move(start)) {}

  int64_t taken() const { return taken_; }
  int64_t goal() const { return goal_; }
  void set_goal(int64_t step) { goal_ = step; }
  /// Lowers the goal to the steps that have been started.
  void pause() { goal_ = std::min(goal_, started()); }
  bool done() const { return taken_ >= goal_; }

  bool poll() {
    return done() || advance([&] { return pending_.front().ready(); });
  }

  auto take() {
    if (done()) fail<ArgumentError>("train", "no step is due");
    return advance([&] {
      auto result = pending_.front().result();
      pending_.pop_front();
      ++taken_;
      return result;
    });
  }

 private:
  int64_t started() const { return taken_ + std::ssize(pending_); }

  template <class Read>
  auto advance(const Read& read) {
    if (failure_) std::rethrow_exception(failure_);
    // A slow device gains nothing from a queue, and would be slow to pause.
    const size_t depth = is_slow(device_.info().kind) ? 1 : 3;
    try {
      while (pending_.size() < depth && started() < goal_) {
        pending_.push_back(start_(started() + 1));
        device_.flush();
      }
      return read();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  Device device_;
  std::function<Pending(int64_t step)> start_;
  std::deque<Pending> pending_;
  int64_t taken_ = 0, goal_ = 0;
  std::exception_ptr failure_;
};

}  // namespace weft::train
