#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

#include "generate/native/cleanup.h"
#include "weft/generate/job.h"

namespace weft {

/// Unwinds a job's work. It is no std::exception, so that nothing on the way takes it for a fault.
struct JobCancelled {};

/// What a job's thread and its owner share. The mutex is held only to move results in or out.
class Job::State {
 public:
  using Work = std::function<void(State&)>;

  /// `work` is destroyed, with all that it holds, before the job is done.
  static std::shared_ptr<State> start(Work work);

  // For the work.
  bool is_cancelled() const { return cancelled_; }
  void throw_if_cancelled() const {
    if (cancelled_) throw JobCancelled();
  }
  void add_text(std::span<const int32_t> tokens, const ReplyText& text);
  /// Work that ends with neither of these nor an error counts as cancelled.
  void set_finish_reason(FinishReason reason);
  void set_model(LoadedModel model);

  std::atomic<uint64_t> downloaded_bytes = 0;
  std::atomic<double> loaded = 0;

  // For the owner.
  bool done() const { return done_; }
  void cancel() { cancelled_ = true; }
  void wait();
  TextUpdate take_text(bool block);
  std::optional<LoadedModel> take_model();
  /// Cancels the work, and leaves whatever is slow to free to other threads.
  void abandon() noexcept;

 private:
  void run(Work& work);

  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> done_ = false;

  std::mutex mutex_;  // for all below
  std::condition_variable changed_;
  TextUpdate unread_;
  std::optional<FinishReason> finish_reason_;
  std::shared_ptr<LoadedModel> model_;
  std::exception_ptr error_;
  std::optional<PendingCleanup> abandoned_;
};

}  // namespace weft
