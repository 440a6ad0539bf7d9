// HTTP requests, through libcurl.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "weft/error.h"

namespace weft::hub {

/// A failure that may pass: a cut connection, a stall, or a busy server.
class TransientError : public NetworkError {
 public:
  explicit TransientError(const std::string& what, std::chrono::seconds wait = {})
      : NetworkError(what), retry_after(wait) {}

  std::chrono::seconds retry_after;
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< names in lower case

  /// Empty if it is absent.
  std::string header(const std::string& name) const;
  /// The number that the header holds, after `prefix`.
  std::optional<uint64_t> number(const std::string& name, std::string_view prefix = "") const;
};

/// Talks to one server, keeping connections open. Follows redirects, and sends the token to that
/// server's scheme, host and port alone. Statuses 429 and 5xx throw TransientError.
class HttpClient {
 public:
  using BodySink = std::function<void(const HttpResponse&, std::string_view bytes)>;

  /// False in a build without libcurl, where the constructor throws.
  static bool is_available();

  HttpClient(std::string base_url, std::string token, std::chrono::seconds stall_limit);

  /// "https://host", without credentials: fit for messages.
  const std::string& origin() const { return origin_; }

  /// Stops at a redirect that has the header `enough`.
  HttpResponse head(std::string_view path, const std::string& enough);
  /// Asks for the bytes from `offset` on. `sink` gets the body of a 200 or 206 response.
  HttpResponse get(std::string_view path, uint64_t offset, const BodySink& sink);

 private:
  struct Transfer;

  HttpResponse follow(std::string_view path, Transfer& transfer, const std::string& enough);
  void perform(const std::string& url, Transfer& transfer);

  std::string base_url_;
  std::string origin_;
  std::string token_;
  std::shared_ptr<void> handle_;
  bool has_connected_ = false;
};

/// Percent-encodes all but unreserved characters and those in `kept`.
std::string escape_url(std::string_view text, std::string_view kept = "");

/// Without white space at either end.
std::string trimmed(std::string_view text);

}  // namespace weft::hub
