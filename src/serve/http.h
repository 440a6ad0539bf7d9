// HTTP, as the API sees it. Only http.cpp includes the HTTP library.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "serve/connection.h"
#include "weft/serve/server.h"

namespace weft::serve {

struct HttpRequest {
  std::string method, path;
  std::string host, origin, authorization, requested_headers;  ///< headers; empty if absent
  std::string body;
  /// Stays valid while the response streams.
  std::function<bool()> client_has_gone;
};

struct HttpResponse {
  /// False if the client did not take it.
  using Write = std::function<bool(std::string_view)>;

  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string json;
  /// In place of `json`: writes server-sent events.
  std::function<void(const Write&)> stream;
};

/// Called from many threads at once.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;
  /// Sees a request before its body is read, and throws to refuse it.
  virtual void screen(const HttpRequest& request) const = 0;
  virtual HttpResponse respond(const HttpRequest& request) = 0;
  /// For what either of those threw, and for an ApiError about HTTP itself.
  virtual HttpResponse refuse(const HttpRequest& request,
                              const std::exception_ptr& error) const = 0;
};

/// Gives each connection a thread.
class HttpServer {
 public:
  /// Takes the port. Throws IoError.
  explicit HttpServer(const ServerOptions& options);
  ~HttpServer();

  const Address& address() const;
  void start(HttpHandler& handler);
  /// Returns once every call of the handler has.
  void stop();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace weft::serve
