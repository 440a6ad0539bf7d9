#include "io/hub/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <exception>
#include <filesystem>

#include "core/fail.h"
#include "io/platform.h"

namespace weft::hub {
namespace {

constexpr int max_redirects = 10;
constexpr long connect_seconds = 15;
constexpr size_t max_header_bytes = size_t{1} << 20;

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// Empty unless `url` is an HTTP or HTTPS URL.
std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return "";
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
    return lower_case(text ? text : "");
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return "";
  const std::string port = part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return message("{}://{}{}{}", scheme, part(CURLUPART_HOST), port.empty() ? "" : ":", port);
}

/// A libcurl that came in a package looks for certificates where its own system keeps them.
void find_system_certificates([[maybe_unused]] CURL* curl) {
#if CURL_AT_LEAST_VERSION(7, 84, 0)
  char* usual = nullptr;
  curl_easy_getinfo(curl, CURLINFO_CAINFO, &usual);
  std::error_code ignored;
  if (!usual || std::filesystem::exists(usual, ignored)) return;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (!std::filesystem::exists(path, ignored)) continue;
    curl_easy_setopt(curl, CURLOPT_CAINFO, path);
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, path);
    return;
  }
#endif
}

/// libcurl reads the proxy variables itself, but leaves these to its caller.
void use_certificate_variables(CURL* curl) {
  for (const char* name : {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    const std::string path = platform::environment(name);
    if (path.empty()) continue;
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(path, ignored);
    curl_easy_setopt(curl, is_folder ? CURLOPT_CAPATH : CURLOPT_CAINFO, path.c_str());
    curl_easy_setopt(curl, is_folder ? CURLOPT_PROXY_CAPATH : CURLOPT_PROXY_CAINFO, path.c_str());
    if (is_folder) return;
    break;
  }
  if (const std::string folder = platform::environment("SSL_CERT_DIR"); !folder.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, folder.c_str());
  }
}

bool is_one_of(CURLcode code, std::initializer_list<CURLcode> codes) {
  return std::ranges::find(codes, code) != codes.end();
}

}  // namespace

bool HttpClient::is_available() { return true; }

struct HttpClient::Transfer {
  const BodySink* sink = nullptr;  // null for HEAD
  uint64_t offset = 0;
  CURL* curl = nullptr;
  HttpResponse response;
  size_t other_bytes = 0;  // headers, and bodies that nobody wants
  std::exception_ptr error;

  void count_other(size_t bytes) {
    other_bytes += bytes;
    if (other_bytes > max_header_bytes) {
      fail<NetworkError>("hub", "the server sent over {} of headers or error text",
                         format_bytes(max_header_bytes));
    }
  }

  void take_header(std::string_view line) {
    count_other(line.size());
    if (line.starts_with("HTTP/")) {
      response.headers.clear();  // those so far were a proxy's or the last hop's
    } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      response.headers[lower_case(trimmed(line.substr(0, colon)))] =
          trimmed(line.substr(colon + 1));
    }
  }

  void take_body(std::string_view bytes) {
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
    if (sink && (response.status == 200 || response.status == 206)) {
      (*sink)(response, bytes);
    } else {
      count_other(bytes.size());
    }
  }

  /// No exception may cross libcurl's frames.
  template <void (Transfer::*take)(std::string_view)>
  static size_t callback(char* data, size_t /*one*/, size_t count, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      (transfer.*take)({data, count});
      return count;
    } catch (...) {
      transfer.error = std::current_exception();
      return 0;
    }
  }
};

HttpClient::HttpClient(std::string base_url, std::string token, std::chrono::seconds stall_limit)
    : base_url_(std::move(base_url)), origin_(origin_of(base_url_)), token_(std::move(token)) {
  if (origin_.empty()) {
    fail<ArgumentError>("hub", "HF_ENDPOINT must be a URL that begins with https:// or http://");
  }
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* const curl = started == CURLE_OK ? curl_easy_init() : nullptr;
  if (!curl) fail<NetworkError>("hub", "libcurl did not start");
  handle_.reset(curl, curl_easy_cleanup);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "weft/" WEFT_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L << 10);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, static_cast<long>(stall_limit.count()));
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, &Transfer::callback<&Transfer::take_header>);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Transfer::callback<&Transfer::take_body>);
  find_system_certificates(curl);
  use_certificate_variables(curl);
}

HttpResponse HttpClient::head(std::string_view path, const std::string& enough) {
  Transfer transfer;
  return follow(path, transfer, enough);
}

HttpResponse HttpClient::get(std::string_view path, uint64_t offset, const BodySink& sink) {
  Transfer transfer{.sink = &sink, .offset = offset};
  return follow(path, transfer, "");
}

// libcurl could follow redirects itself, but before 7.83 it sent credentials on to other ports.
HttpResponse HttpClient::follow(std::string_view path, Transfer& transfer,
                                const std::string& enough) {
  std::string url = base_url_ + std::string(path);
  for (int hop = 0; hop <= max_redirects; ++hop) {
    perform(url, transfer);
    const HttpResponse& response = transfer.response;
    if (response.status == 408 || response.status == 429 || response.status >= 500) {
      throw TransientError(
          message("[hub] {} answered HTTP {}", origin_of(url), response.status),
          std::chrono::seconds(std::min<uint64_t>(response.number("retry-after").value_or(0), 60)));
    }
    const char* next = nullptr;
    curl_easy_getinfo(transfer.curl, CURLINFO_REDIRECT_URL, &next);
    if (!next || !response.header(enough).empty()) return response;
    url = next;
    if (!origin_of(url).starts_with(origin_.starts_with("https:") ? "https:" : "http")) {
      fail<NetworkError>("hub", "{} redirected to an insecure or unknown kind of URL", origin_);
    }
  }
  fail<NetworkError>("hub", "{} redirected more than {} times", origin_, max_redirects);
}

void HttpClient::perform(const std::string& url, Transfer& transfer) {
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Accept-Encoding: identity"), curl_slist_free_all);
  if (!headers) throw std::bad_alloc();
  const auto add = [&](const std::string& line) { curl_slist_append(headers.get(), line.c_str()); };
  if (transfer.offset > 0) add(message("Range: bytes={}-", transfer.offset));
  if (!token_.empty() && origin_of(url) == origin_) add("Authorization: Bearer " + token_);

  CURL* const curl = transfer.curl = handle_.get();
  char detail[CURL_ERROR_SIZE] = "";
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, transfer.sink ? CURLOPT_HTTPGET : CURLOPT_NOBODY, 1L);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer.response.status);
  if (transfer.error) std::rethrow_exception(transfer.error);
  has_connected_ = has_connected_ || transfer.response.status != 0;
  if (code == CURLE_OK) return;

  const std::string what = message("[hub] the request to {} failed: {}", origin_of(url),
                                   detail[0] != '\0' ? detail : curl_easy_strerror(code));
  const bool was_cut = is_one_of(code, {CURLE_PARTIAL_FILE, CURLE_RECV_ERROR, CURLE_SEND_ERROR,
                                        CURLE_GOT_NOTHING, CURLE_HTTP2, CURLE_HTTP2_STREAM});
  const bool is_unreachable =
      is_one_of(code, {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY,
                       CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_SSL_CONNECT_ERROR});
  // A machine with no network should hear so at once; one that lost it may get it back.
  if (was_cut || (is_unreachable && has_connected_)) throw TransientError(what);
  if (is_one_of(code, {CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE})) {
    throw NetworkError(what + "; check REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE and SSL_CERT_FILE");
  }
  throw NetworkError(what);
}

}  // namespace weft::hub
