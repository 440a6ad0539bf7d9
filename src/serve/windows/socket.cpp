// cpp-httplib starts Winsock.
#include "serve/socket.h"

#include <winsock2.h>
#include <ws2tcpip.h>

#include <algorithm>
#include <climits>
#include <system_error>

namespace weft::serve {
namespace {

SOCKET handle_of(Socket socket) { return static_cast<SOCKET>(socket); }
int transfer_size(size_t bytes) { return static_cast<int>(std::min<size_t>(bytes, INT_MAX)); }

void switch_on(Socket socket, int level, int option) {
  const BOOL on = TRUE;
  ::setsockopt(handle_of(socket), level, option, reinterpret_cast<const char*>(&on), sizeof(on));
}

int64_t outcome_of(int count) {
  if (count >= 0) return count;
  return ::WSAGetLastError() == WSAEWOULDBLOCK ? try_again : socket_failed;
}

}  // namespace

Address local_address(Socket socket) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  int size = sizeof(storage);
  char ip[NI_MAXHOST], port[NI_MAXSERV];
  const bool is_known = ::getsockname(handle_of(socket), address, &size) == 0 &&
                        ::getnameinfo(address, size, ip, sizeof(ip), port, sizeof(port),
                                      NI_NUMERICHOST | NI_NUMERICSERV) == 0;
  return is_known ? Address{ip, std::stoi(port)} : Address{};
}

// A port is free again at once anyway, and SO_REUSEADDR would take it from a live server.
void reuse_address(Socket listener) { switch_on(listener, SOL_SOCKET, SO_EXCLUSIVEADDRUSE); }
// Winsock fixes the backlog at the first listen().
void deepen_backlog(Socket /*listener*/) {}
void forget_socket_error() { ::WSASetLastError(0); }

std::string bind_error() {
  const int code = ::WSAGetLastError();
  const bool is_from_bind = code == WSAEADDRINUSE || code == WSAEADDRNOTAVAIL || code == WSAEACCES;
  return is_from_bind ? std::system_category().message(code) : "";
}

void make_immediate(Socket socket) {
  u_long on = 1;
  ::ioctlsocket(handle_of(socket), FIONBIO, &on);
  switch_on(socket, IPPROTO_TCP, TCP_NODELAY);
}

void end_sending(Socket socket) { ::shutdown(handle_of(socket), SD_SEND); }
void close_socket(Socket socket) { ::closesocket(handle_of(socket)); }

bool becomes_ready(Socket socket, Direction direction, std::chrono::milliseconds wait) {
  WSAPOLLFD watch{.fd = handle_of(socket),
                  .events = direction == Direction::in ? short{POLLRDNORM} : short{POLLWRNORM}};
  return ::WSAPoll(&watch, 1, static_cast<int>(wait.count())) > 0;
}

int64_t receive_some(Socket socket, std::span<char> destination) {
  return outcome_of(
      ::recv(handle_of(socket), destination.data(), transfer_size(destination.size()), 0));
}

int64_t peek_byte(Socket socket) {
  char byte = 0;
  return outcome_of(::recv(handle_of(socket), &byte, 1, MSG_PEEK));
}

int64_t send_some(Socket socket, std::string_view bytes) {
  return outcome_of(::send(handle_of(socket), bytes.data(), transfer_size(bytes.size()), 0));
}

}  // namespace weft::serve
