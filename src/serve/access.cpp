#include "serve/access.h"

#include <algorithm>

#include "core/fail.h"
#include "serve/api_error.h"

namespace weft::serve {
namespace {

std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

// Its time depends on the length of the guess alone.
bool is_key(std::string_view guess, std::string_view key) {
  volatile size_t difference = guess.size() ^ key.size();
  for (size_t i = 0; i < guess.size(); ++i) {
    difference = difference | static_cast<unsigned char>(guess[i] ^ key[i % key.size()]);
  }
  return difference == 0;
}

// A page's own domain can be made to resolve to loopback. An address or "localhost" cannot.
bool is_beyond_dns(std::string_view name) {
  return name.starts_with('[') || name.find_first_not_of("0123456789.") == std::string_view::npos ||
         name == "localhost" || name.ends_with(".localhost");
}

}  // namespace

Access::Access(const ServerOptions& options, bool on_loopback)
    : key_(options.api_key), host_(lower_case(options.host)), on_loopback_(on_loopback) {
  if (std::ranges::any_of(key_, [](char c) { return c <= ' ' || c > '~'; })) {
    fail<ArgumentError>("serve", "an API key must be printable ASCII, with no spaces");
  }
  for (std::string origin : options.allowed_origins) {
    if (origin.ends_with('/')) origin.pop_back();
    if (origin != "*" && origin.find("://") == std::string::npos) {
      fail<ArgumentError>("serve", "an origin looks like http://localhost:3000, not '{}'", origin);
    }
    origins_.push_back(lower_case(origin));
  }
}

bool Access::allows(const std::string& origin) const {
  const std::string wanted = lower_case(origin);
  return std::ranges::any_of(origins_,
                             [&](const auto& own) { return own == "*" || own == wanted; });
}

void Access::check_not_a_strange_page(const HttpRequest& request) const {
  if (!key_.empty()) return;
  if (!request.origin.empty() && !allows(request.origin)) {
    throw ApiError(403, "this server has no API key, and does not allow pages from this origin", "",
                   "origin_not_allowed");
  }
  const std::string name = lower_case(request.host.substr(0, request.host.find(':')));
  if (on_loopback_ && name != host_ && !is_beyond_dns(name)) {
    throw ApiError(403, "this server has no API key, so call it by address or as localhost", "",
                   "host_not_allowed");
  }
}

void Access::check_key(const HttpRequest& request) const {
  if (key_.empty()) return;
  constexpr std::string_view scheme = "bearer ";
  const std::string& header = request.authorization;
  if (lower_case(header.substr(0, scheme.size())) != scheme ||
      !is_key(std::string_view(header).substr(scheme.size()), key_)) {
    throw ApiError(401, "the API key is missing or wrong: send 'Authorization: Bearer KEY'", "",
                   "invalid_api_key");
  }
}

void Access::add_cors_headers(const HttpRequest& request, HttpResponse& response) const {
  if (request.origin.empty() || !allows(request.origin)) return;
  response.headers.emplace_back("Access-Control-Allow-Origin", request.origin);
  response.headers.emplace_back("Vary", "Origin");
  if (!request.requested_headers.empty()) {
    response.headers.emplace_back("Access-Control-Allow-Headers", request.requested_headers);
  }
}

}  // namespace weft::serve
