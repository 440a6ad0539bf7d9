#include "serve/socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace weft::serve {
namespace {

// macOS sets this on the socket instead.
#if defined(SO_NOSIGPIPE)
constexpr int no_signal = 0;
#else
constexpr int no_signal = MSG_NOSIGNAL;
#endif

void switch_on(Socket socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket, level, option, &on, sizeof(on));
}

int64_t outcome_of(ssize_t count) {
  if (count >= 0) return count;
  return errno == EAGAIN || errno == EINTR ? try_again : socket_failed;
}

}  // namespace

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
void forget_socket_error() { errno = 0; }

std::string bind_error() {
  const bool is_from_bind = errno == EADDRINUSE || errno == EADDRNOTAVAIL || errno == EACCES;
  return is_from_bind ? std::generic_category().message(errno) : "";
}

void make_immediate(Socket socket) {
  ::fcntl(socket, F_SETFL, ::fcntl(socket, F_GETFL) | O_NONBLOCK);
  switch_on(socket, IPPROTO_TCP, TCP_NODELAY);
#if defined(SO_NOSIGPIPE)
  switch_on(socket, SOL_SOCKET, SO_NOSIGPIPE);
#endif
}

void end_sending(Socket socket) { ::shutdown(socket, SHUT_WR); }
void close_socket(Socket socket) { ::close(socket); }

bool becomes_ready(Socket socket, Direction direction, std::chrono::milliseconds wait) {
  pollfd watch{.fd = socket, .events = direction == Direction::in ? short{POLLIN} : short{POLLOUT}};
  return ::poll(&watch, 1, static_cast<int>(wait.count())) > 0;
}

int64_t receive_some(Socket socket, std::span<char> destination) {
  return outcome_of(::recv(socket, destination.data(), destination.size(), 0));
}

int64_t peek_byte(Socket socket) {
  char byte = 0;
  return outcome_of(::recv(socket, &byte, 1, MSG_PEEK));
}

int64_t send_some(Socket socket, std::string_view bytes) {
  return outcome_of(::send(socket, bytes.data(), bytes.size(), no_signal));
}

}  // namespace weft::serve
