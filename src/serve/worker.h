#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "serve/api_error.h"
#include "weft/generate/batch.h"

namespace weft::serve {

/// Runs a BatchGenerator on a thread of its own, for callers on any thread.
class Worker {
  struct Mailbox;

 public:
  /// Generations that were submitted together. Dropping it cancels those that have not ended.
  class Job {
   public:
    Job(Worker& worker, std::shared_ptr<Mailbox> mailbox);
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job();

    /// The events since the last call, whose `request` indexes those submitted. None if nothing
    /// that is worth waking for came in time. Throws ApiError if a generation failed.
    std::vector<BatchEvent> wait(std::chrono::milliseconds patience);

   private:
    Worker& worker_;
    std::shared_ptr<Mailbox> mailbox_;
  };

  /// At most `capacity` generations may be unfinished.
  Worker(BatchGenerator generator, int64_t capacity);
  ~Worker();

  /// For its functions that any thread may call.
  const BatchGenerator& generator() const { return generator_; }
  int64_t capacity() const { return capacity_; }
  /// The requests are checked. Throws ApiError if they do not fit the queue, or as status() does.
  std::unique_ptr<Job> submit(std::vector<BatchRequest> requests, bool wakes_for_each_token);
  /// Throws ApiError once the device is lost or the worker stopped.
  BatchStatus status() const;
  /// Fails every job, now and from now on.
  void stop();
  bool is_closed() const;

 private:
  struct Route {
    std::shared_ptr<Mailbox> mailbox;
    RequestId index;
  };

  void run();
  bool take_orders();
  void deliver(std::vector<BatchEvent> events);
  void close(const ApiError& reason);

  const int64_t capacity_;
  BatchGenerator generator_;

  mutable std::mutex mutex_;  // for all below, and the mailboxes
  std::condition_variable has_orders_;
  std::vector<std::shared_ptr<Mailbox>> arrivals_;
  bool has_cancellations_ = false;
  std::map<RequestId, Route> routes_;
  int64_t unfinished_ = 0;
  BatchStatus status_;
  std::optional<ApiError> closed_;
  std::thread thread_;
};

}  // namespace weft::serve
