#include "weft/serve/server.h"

#include <utility>

#include "core/fail.h"
#include "serve/api.h"
#include "serve/http.h"

namespace weft {
namespace {

constexpr int64_t longest_queue = 65536;
constexpr uint64_t largest_body = uint64_t{128} << 20;

ServerOptions checked(ServerOptions options) {
  const auto require = [](const char* what, auto value, auto lowest, auto highest) {
    if (std::cmp_less(value, lowest) || std::cmp_greater(value, highest)) {
      fail<ArgumentError>("serve", "{} must be from {} to {}, not {}", what, lowest, highest,
                          value);
    }
  };
  require("the port", options.port, 0, 65535);
  require("the queue's length", options.max_queue, 0, longest_queue);
  require("a body's limit in bytes", options.max_body_bytes, 1, largest_body);
  require("the timeout in milliseconds", options.client_timeout.count(), 1, INT32_MAX);
  if (options.host.empty()) fail<ArgumentError>("serve", "the host is empty");
  return options;
}

}  // namespace

struct Server::State {
  State(const LanguageModel& model, const ChatTemplate& chat, const ServerOptions& options)
      : http(checked(options)), api(model, chat, options, http.address().is_loopback()) {
    if (options.api_key.empty() && !http.address().is_loopback()) {
      warn("listening on {} with no API key: anyone who can reach it can use the model",
           http.address().ip);
    }
    http.start(api);
  }

  ~State() {
    api.stop();
    http.stop();
  }

  serve::HttpServer http;
  serve::Api api;
};

Server::Server(const LanguageModel& model, const ChatTemplate& chat, const ServerOptions& options)
    : state_(std::make_unique<State>(model, chat, options)) {}
Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

bool Server::has_failed() const { return state_->api.is_closed(); }

int Server::port() const { return state_->http.address().port; }

std::string Server::url() const {
  const std::string& ip = state_->http.address().ip;
  return message(ip.find(':') == std::string::npos ? "http://{}:{}" : "http://[{}]:{}", ip, port());
}

}  // namespace weft
