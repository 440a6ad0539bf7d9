#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "serve/socket.h"

namespace weft::serve {

/// A client's socket, with a bound on every wait and on what may be read.
class Connection {
 public:
  using Duration = std::chrono::milliseconds;

  /// Takes over the socket. Waits end early once `stopping`.
  Connection(Socket socket, Duration timeout, const std::atomic<bool>& stopping);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  Socket socket() const { return socket_; }

  /// Waits for a request's first byte, from which the timeout for all of it runs.
  bool await_request(Duration patience);
  /// How much more read() may return.
  void allow(uint64_t bytes) { allowance_ = bytes; }
  bool is_over_allowance() const { return allowance_ == 0; }
  bool is_late() const { return Clock::now() >= deadline_; }

  /// The count, 0 at the end, or -1 on any failure.
  int64_t read(std::span<char> destination);
  /// All of it within the timeout, or false.
  bool write(std::string_view bytes);
  bool client_has_gone() const;

 private:
  using Clock = std::chrono::steady_clock;

  bool wait_for(Direction direction, Clock::time_point deadline) const;
  int64_t refill();

  Socket socket_;
  Duration timeout_;
  const std::atomic<bool>& stopping_;
  Clock::time_point deadline_;
  uint64_t allowance_ = 0;
  std::string buffer_;
  std::string_view unread_;  // the end of buffer_
};

}  // namespace weft::serve
