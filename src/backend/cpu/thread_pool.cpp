#include "backend/cpu/thread_pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "backend/cpu/platform.h"
#include "core/deferral.h"
#include "core/fail.h"
#include "weft/device.h"

namespace weft {
namespace cpu {
namespace {

constexpr int max_threads = 1024;

// Lets threads wait for a condition that is held in atomics.
class Signal {
 public:
  // The next kernel usually follows within microseconds, far sooner than a sleeper wakes. Yielding
  // between looks leaves the core to any thread that has real work.
  template <class Condition>
  void wait(const Condition& holds) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::microseconds(200);
    do {
      for (int look = 0; look < 2000; ++look) {
        if (holds()) return;
      }
      std::this_thread::yield();
    } while (Clock::now() < deadline);
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, holds);
    --sleepers_;
  }

  void notify() {
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> sleepers_ = 0;
};

// A job waits for its tasks, not for the workers: one that the system has not scheduled holds
// nothing up, because the caller takes its share.
class ThreadPool {
 public:
  int threads() const { return threads_; }
  void set_threads(int count) { threads_ = count; }

  // False if another job is running.
  bool try_run(int64_t count, TaskFunction function, const void* context) {
    if (busy_.exchange(true)) return false;
    adjust_workers();
    job_ = {function, context, count};
    failed_ = false;
    unfinished_ = count;
    unclaimed_ = count;
    work_arrived_.notify();
    run_claimed_tasks();
    job_finished_.wait([&] { return unfinished_ == 0; });
    const std::exception_ptr error = std::exchange(error_, nullptr);
    busy_ = false;
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  struct Job {
    TaskFunction function;
    const void* context;
    int64_t count;
  };

  void adjust_workers() {
    const int wanted = threads_;
    if (wanted == started_for_) return;
    started_for_ = wanted;
    stopping_ = true;
    work_arrived_.notify();
    for (std::thread& worker : workers_) worker.join();
    workers_.clear();
    stopping_ = false;
    try {
      for (int i = 1; i < wanted; ++i) workers_.emplace_back([this] { serve(); });
    } catch (const std::system_error& error) {
      warn("only {} of {} CPU threads started: {}", workers_.size() + 1, wanted, error.what());
    }
  }

  void serve() {
    while (!stopping_) {
      run_claimed_tasks();
      work_arrived_.wait([&] { return unclaimed_ > 0 || stopping_; });
    }
  }

  void run_claimed_tasks() {
    for (int64_t left = unclaimed_; left > 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      // The claim keeps the job from finishing, so only now is job_ safe to read.
      try {
        if (!failed_) job_.function(job_.context, job_.count - left);
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
      if (--unfinished_ == 0) job_finished_.notify();
      left = unclaimed_;
    }
  }

  std::atomic<int> threads_ = available_cores();
  int started_for_ = 1;
  std::vector<std::thread> workers_;
  std::atomic<bool> busy_ = false;
  std::atomic<bool> stopping_ = false;

  Job job_{};
  std::atomic<int64_t> unclaimed_ = 0;
  std::atomic<int64_t> unfinished_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  Signal work_arrived_;
  Signal job_finished_;
};

// Never destroyed: the destructors of other statics may still run ops.
ThreadPool& pool() {
  static auto* const instance = new ThreadPool;
  return *instance;
}

}  // namespace

void run_tasks(int64_t count, TaskFunction function, const void* context) {
  run_deferred();  // the other threads would not
  if (count > 1 && pool().try_run(count, function, context)) return;
  for (int64_t i = 0; i < count; ++i) function(context, i);
}

int64_t items_per_task(int64_t count, int64_t cost) {
  constexpr int64_t least_elements = 16384;
  constexpr int64_t tasks_per_thread = 8;  // evens out threads that run at different speeds
  return std::max(ceil_div(least_elements, std::max<int64_t>(cost, 1)),
                  ceil_div(count, tasks_per_thread * cpu_threads()));
}

}  // namespace cpu

void set_cpu_threads(int count) {
  if (count < 0 || count > cpu::max_threads) {
    fail<ArgumentError>("threads", "the count must be from 0 to {}, not {}", cpu::max_threads,
                        count);
  }
  cpu::pool().set_threads(count == 0 ? cpu::available_cores() : count);
}

int cpu_threads() { return cpu::pool().threads(); }

}  // namespace weft
