#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace weft::distributed {

/// A thread that runs tasks in order. MPI moves no data unless some thread is inside it.
class Worker {
 public:
  Worker() : thread_([this] { serve(); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void push(std::function<void()> task);
  /// Waits until at most so many tasks are unfinished. Returns the error of the first task that
  /// threw, if any; no task has run since.
  std::exception_ptr wait(size_t unfinished);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;  // the first is running
  std::exception_ptr error_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace weft::distributed
