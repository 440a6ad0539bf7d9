// The server's socket calls, which differ between operating systems.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace weft::serve {

/// Windows keeps its handles within 32 bits too.
using Socket = int;

struct Address {
  std::string ip;
  int port = 0;

  bool is_loopback() const {
    return ip.starts_with("127.") || ip.starts_with("::ffff:127.") || ip == "::1";
  }
};

Address local_address(Socket socket);

/// Lets a restarted server take its port at once, but never share it with a live one.
void reuse_address(Socket listener);
/// Makes room for a burst of clients that have not been accepted yet.
void deepen_backlog(Socket listener);
void forget_socket_error();
/// Why this thread could not bind a socket since forget_socket_error(); empty if it never tried.
std::string bind_error();

/// From now on no call on the socket waits, delays small writes or raises a signal.
void make_immediate(Socket socket);
void end_sending(Socket socket);
void close_socket(Socket socket);

enum class Direction { in, out };
bool becomes_ready(Socket socket, Direction direction, std::chrono::milliseconds wait);

/// These return a count of bytes (from a read, 0 at the end), `try_again` or `socket_failed`.
int64_t receive_some(Socket socket, std::span<char> destination);
int64_t peek_byte(Socket socket);
int64_t send_some(Socket socket, std::string_view bytes);
inline constexpr int64_t socket_failed = -1;
inline constexpr int64_t try_again = -2;

}  // namespace weft::serve
