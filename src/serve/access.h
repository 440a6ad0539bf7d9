#pragma once

#include "serve/http.h"

namespace weft::serve {

/// Who may use the server. The checks throw ApiError.
class Access {
 public:
  Access(const ServerOptions& options, bool on_loopback);

  /// Without a key, any page that the user opens could otherwise drive the server.
  void check_not_a_strange_page(const HttpRequest& request) const;
  void check_key(const HttpRequest& request) const;
  /// Lets a page from an allowed origin read the response.
  void add_cors_headers(const HttpRequest& request, HttpResponse& response) const;

 private:
  bool allows(const std::string& origin) const;

  std::string key_, host_;
  std::vector<std::string> origins_;
  bool on_loopback_;
};

}  // namespace weft::serve
