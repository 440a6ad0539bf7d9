#include "serve/connection.h"

#include <algorithm>

namespace weft::serve {
namespace {

constexpr size_t buffer_bytes = 16 << 10;
constexpr std::chrono::milliseconds stop_check(100);
constexpr std::chrono::seconds linger(2);

}  // namespace

Connection::Connection(Socket socket, Duration timeout, const std::atomic<bool>& stopping)
    : socket_(socket), timeout_(timeout), stopping_(stopping), buffer_(buffer_bytes, '\0') {
  make_immediate(socket_);
}

Connection::~Connection() {
  // Closing with input unread resets the connection, and the client would lose our last reply.
  end_sending(socket_);
  deadline_ = Clock::now() + linger;
  while (!stopping_ && refill() > 0) continue;
  close_socket(socket_);
}

bool Connection::wait_for(Direction direction, Clock::time_point deadline) const {
  while (!stopping_ && Clock::now() < deadline) {
    if (becomes_ready(socket_, direction, stop_check)) return true;
  }
  return false;
}

int64_t Connection::refill() {
  while (wait_for(Direction::in, deadline_)) {
    const int64_t count = receive_some(socket_, buffer_);
    if (count >= 0) unread_ = std::string_view(buffer_).substr(0, count);
    if (count != try_again) return count;
  }
  return -1;
}

bool Connection::await_request(Duration patience) {
  deadline_ = Clock::now() + patience;
  if (unread_.empty() && refill() <= 0) return false;
  deadline_ = Clock::now() + timeout_;
  return true;
}

int64_t Connection::read(std::span<char> destination) {
  if (is_over_allowance()) return -1;
  if (unread_.empty()) {
    if (const int64_t count = refill(); count <= 0) return count;
  }
  const size_t count =
      unread_.copy(destination.data(), std::min<uint64_t>(destination.size(), allowance_));
  unread_.remove_prefix(count);
  allowance_ -= count;
  return static_cast<int64_t>(count);
}

bool Connection::write(std::string_view bytes) {
  const Clock::time_point deadline = Clock::now() + timeout_;
  while (!bytes.empty()) {
    const int64_t count = send_some(socket_, bytes);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (count == socket_failed || !wait_for(Direction::out, deadline)) {
      return false;
    }
  }
  return true;
}

bool Connection::client_has_gone() const {
  const int64_t count = peek_byte(socket_);
  return count == 0 || count == socket_failed;
}

}  // namespace weft::serve
