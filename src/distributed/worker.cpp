#include "distributed/worker.h"

namespace weft::distributed {

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Worker::push(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  changed_.notify_all();
}

std::exception_ptr Worker::wait(size_t unfinished) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return tasks_.size() <= unfinished; });
  return error_;
}

void Worker::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_stopping_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const std::function<void()> task = std::move(tasks_.front());
    std::exception_ptr error = error_;
    lock.unlock();
    try {
      if (!error) task();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    error_ = error;
    tasks_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace weft::distributed
