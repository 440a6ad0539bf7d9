#include "serve/connection.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace weft::serve {
namespace {

constexpr size_t buffer_bytes = 16 << 10;
constexpr int stop_check_milliseconds = 100;
constexpr std::chrono::seconds linger(2);

void switch_on(Socket socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket, level, option, &on, sizeof(on));
}

bool should_retry() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

bool Address::is_loopback() const {
  return ip.starts_with("127.") || ip.starts_with("::ffff:127.") || ip == "::1";
}

Address local_address(Socket socket) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof(storage);
  char ip[NI_MAXHOST], port[NI_MAXSERV];
  if (::getsockname(socket, address, &size) != 0 ||
      ::getnameinfo(address, size, ip, sizeof(ip), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  return {ip, std::stoi(port)};
}

void reuse_address(Socket listener) { switch_on(listener, SOL_SOCKET, SO_REUSEADDR); }
void deepen_backlog(Socket listener) { ::listen(listener, SOMAXCONN); }
void close_socket(Socket socket) { ::close(socket); }

Connection::Connection(Socket socket, Duration timeout, const std::atomic<bool>& stopping)
    : socket_(socket), timeout_(timeout), stopping_(stopping), buffer_(buffer_bytes, '\0') {
  ::fcntl(socket_, F_SETFL, ::fcntl(socket_, F_GETFL) | O_NONBLOCK);
  switch_on(socket_, IPPROTO_TCP, TCP_NODELAY);
}

Connection::~Connection() {
  // Closing with input unread resets the connection, and the client would lose our last reply.
  ::shutdown(socket_, SHUT_WR);
  deadline_ = Clock::now() + linger;
  while (!stopping_ && refill() > 0) continue;
  close_socket(socket_);
}

bool Connection::wait_for(short event, Clock::time_point deadline) const {
  pollfd watch{.fd = socket_, .events = event};
  while (!stopping_ && Clock::now() < deadline) {
    if (::poll(&watch, 1, stop_check_milliseconds) > 0) return true;
  }
  return false;
}

int64_t Connection::refill() {
  while (wait_for(POLLIN, deadline_)) {
    const ssize_t count = ::recv(socket_, buffer_.data(), buffer_.size(), 0);
    if (count >= 0) unread_ = std::string_view(buffer_).substr(0, count);
    if (count >= 0 || !should_retry()) return count;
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
    const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (!should_retry() || !wait_for(POLLOUT, deadline)) {
      return false;
    }
  }
  return true;
}

bool Connection::client_has_gone() const {
  char byte = 0;
  const ssize_t count = ::recv(socket_, &byte, 1, MSG_PEEK);
  return count == 0 || (count < 0 && !should_retry());
}

}  // namespace weft::serve
