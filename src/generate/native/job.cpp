#include <system_error>
#include <thread>
#include <utility>

#include "core/fail.h"
#include "generate/chat_turn.h"
#include "generate/native/job_state.h"

namespace weft {

std::shared_ptr<Job::State> Job::State::start(Work work) {
  auto state = std::make_shared<State>();
  try {
    std::thread([state, owned = std::move(work)]() mutable { state->run(owned); }).detach();
  } catch (const std::system_error& error) {
    fail<IoError>("job", "its thread cannot start: {}", error.what());
  }
  wait_for_cleanup_at_exit();  // now, in case a static comes to own the job
  return state;
}

void Job::State::run(Work& work) {
  mark_as_background_thread();
  std::exception_ptr error;
  try {
    work(*this);
  } catch (...) {
    if (!cancelled_) error = std::current_exception();
  }
  work = nullptr;

  const std::lock_guard lock(mutex_);
  error_ = std::move(error);
  done_ = true;
  abandoned_.reset();
  changed_.notify_all();
}

void Job::State::add_text(std::span<const int32_t> tokens, const ReplyText& text) {
  const std::lock_guard lock(mutex_);
  unread_.tokens.insert(unread_.tokens.end(), tokens.begin(), tokens.end());
  append(unread_.text, text);
  changed_.notify_all();
}

void Job::State::set_finish_reason(FinishReason reason) {
  const std::lock_guard lock(mutex_);
  finish_reason_ = reason;
}

void Job::State::set_model(LoadedModel model) {
  auto shared = std::make_shared<LoadedModel>(std::move(model));  // outlives the lock
  const std::lock_guard lock(mutex_);
  if (!cancelled_) model_ = std::move(shared);
}

void Job::State::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return done(); });
}

TextUpdate Job::State::take_text(bool block) {
  std::unique_lock lock(mutex_);
  if (block) changed_.wait(lock, [&] { return done() || !unread_.tokens.empty(); });
  TextUpdate update = std::exchange(unread_, {});
  if (error_) {
    if (update.tokens.empty() && update.text == ReplyText()) std::rethrow_exception(error_);
  } else if (done()) {
    update.finish_reason = finish_reason_.value_or(FinishReason::stop);
    update.cancelled = !finish_reason_;
  }
  return update;
}

std::optional<LoadedModel> Job::State::take_model() {
  const std::lock_guard lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  if (!done() || !model_) return std::nullopt;
  return std::move(*std::exchange(model_, nullptr));
}

void Job::State::abandon() noexcept {
  std::unique_lock lock(mutex_);
  cancelled_ = true;
  if (!done()) abandoned_.emplace();
  std::shared_ptr<LoadedModel> untaken = std::move(model_);
  lock.unlock();
  destroy_in_background(std::move(untaken));
  wait_for_cleanup_at_exit();
}

Job& Job::operator=(Job&& other) noexcept {
  Job taken(std::move(other));
  std::swap(state_, taken.state_);
  return *this;
}

Job::~Job() {
  if (state_) state_->abandon();
}

Job::State& Job::state() const {
  if (!state_) fail<ArgumentError>("job", "it was moved from");
  return *state_;
}

bool Job::done() const { return state().done(); }
void Job::cancel() const { state().cancel(); }
void Job::wait() const { state().wait(); }

LoadProgress LoadJob::progress() const { return {state().downloaded_bytes, state().loaded}; }
std::optional<LoadedModel> LoadJob::take() { return state().take_model(); }

TextUpdate TextJob::poll() { return state().take_text(false); }
TextUpdate TextJob::next() { return state().take_text(true); }

}  // namespace weft
