#include "serve/worker.h"

#include <utility>

#include "core/fail.h"

namespace weft::serve {
namespace {

// The failure of one generation is the server's, whatever its type: the request was checked.
ApiError server_error(const std::exception_ptr& error) {
  const ApiError failure = ApiError::from(error);
  return failure.status() >= 500 ? failure : ApiError(500, failure.what());
}

bool is_device_loss(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const OutOfMemoryError&) {
    return false;
  } catch (const DeviceError&) {
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

struct Worker::Mailbox {
  std::vector<BatchRequest> requests;  // until the generator has them
  bool wakes_for_each_token = false;
  bool is_abandoned = false;
  std::vector<BatchEvent> events;
  std::optional<ApiError> failure;
  bool has_news = false;
  std::condition_variable news;
};

Worker::Job::Job(Worker& worker, std::shared_ptr<Mailbox> mailbox)
    : worker_(worker), mailbox_(std::move(mailbox)) {}

Worker::Job::~Job() {
  const std::lock_guard lock(worker_.mutex_);
  mailbox_->is_abandoned = worker_.has_cancellations_ = true;
}

std::vector<BatchEvent> Worker::Job::wait(std::chrono::milliseconds patience) {
  std::unique_lock lock(worker_.mutex_);
  if (mailbox_->news.wait_for(lock, patience, [this] { return mailbox_->has_news; })) {
    if (mailbox_->failure) throw ApiError(*mailbox_->failure);
    mailbox_->has_news = false;
    return std::exchange(mailbox_->events, {});
  }
  if (worker_.closed_) throw ApiError(*worker_.closed_);
  return {};
}

Worker::Worker(BatchGenerator generator, int64_t capacity)
    : capacity_(capacity),
      generator_(std::move(generator)),
      status_(generator_.status()),
      thread_([this] { run(); }) {}

Worker::~Worker() {
  stop();
  thread_.join();
}

std::unique_ptr<Worker::Job> Worker::submit(std::vector<BatchRequest> requests,
                                            bool wakes_for_each_token) {
  const int64_t count = std::ssize(requests);
  const auto mailbox = std::make_shared<Mailbox>();
  mailbox->requests = std::move(requests);
  mailbox->wakes_for_each_token = wakes_for_each_token;
  auto job = std::make_unique<Job>(*this, mailbox);

  const std::lock_guard lock(mutex_);
  if (closed_) throw ApiError(*closed_);
  if (count > capacity_ - unfinished_) {
    throw ApiError(429, "the queue is full; try again shortly", "", "queue_full");
  }
  arrivals_.push_back(mailbox);
  unfinished_ += count;
  has_orders_.notify_one();
  return job;
}

BatchStatus Worker::status() const {
  const std::lock_guard lock(mutex_);
  if (closed_) throw ApiError(*closed_);
  BatchStatus status = status_;
  status.waiting = unfinished_ - status.running;  // with those that have only just arrived
  return status;
}

void Worker::stop() { close(ApiError(503, "the server is shutting down", "", "shutting_down")); }

bool Worker::is_closed() const {
  const std::lock_guard lock(mutex_);
  return closed_.has_value();
}

void Worker::close(const ApiError& reason) {
  const std::lock_guard lock(mutex_);
  if (!closed_) closed_ = reason;
  has_orders_.notify_one();
}

void Worker::run() {
  try {
    while (take_orders()) deliver(generator_.step());
  } catch (const std::exception& error) {
    const std::string what = message("the model must be loaded again: {}", error.what());
    warn("{}", what);
    close(ApiError(503, what, "", "failed"));
  }
}

// Waits until there is work. False once closed.
bool Worker::take_orders() {
  std::unique_lock lock(mutex_);
  has_orders_.wait(lock, [this] { return closed_ || !arrivals_.empty() || !routes_.empty(); });
  if (closed_) return false;
  for (const std::shared_ptr<Mailbox>& mailbox : std::exchange(arrivals_, {})) {
    RequestId index = 0;
    for (BatchRequest& request : std::exchange(mailbox->requests, {})) {
      routes_[generator_.submit(std::move(request))] = {mailbox, index++};
    }
  }
  if (std::exchange(has_cancellations_, false)) {
    unfinished_ -= static_cast<int64_t>(std::erase_if(routes_, [this](const auto& entry) {
      if (entry.second.mailbox->is_abandoned) generator_.cancel(entry.first);
      return entry.second.mailbox->is_abandoned;
    }));
  }
  status_ = generator_.status();
  return true;
}

void Worker::deliver(std::vector<BatchEvent> events) {
  std::vector<std::shared_ptr<Mailbox>> to_wake;
  std::unique_lock lock(mutex_);
  status_ = generator_.status();
  for (BatchEvent& event : events) {
    if (event.error && is_device_loss(event.error)) std::rethrow_exception(event.error);
    const Route route = routes_.at(event.request);
    Mailbox& mailbox = *route.mailbox;
    if (event.is_last()) {
      routes_.erase(event.request);
      --unfinished_;
    }
    if (event.error) mailbox.failure = server_error(event.error);
    if ((event.is_last() || mailbox.wakes_for_each_token) &&
        !std::exchange(mailbox.has_news, true)) {
      to_wake.push_back(route.mailbox);
    }
    event.request = route.index;
    mailbox.events.push_back(std::move(event));
  }
  lock.unlock();
  for (const std::shared_ptr<Mailbox>& mailbox : to_wake) mailbox->news.notify_one();
}

}  // namespace weft::serve
