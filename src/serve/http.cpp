// cpp-httplib parses and writes the messages. The connections are ours, because the library's own
// cannot bound a request's head or its whole time, or tell a handler that its client has gone.
#include "serve/http.h"

#include <httplib.h>

#include <charconv>
#include <future>
#include <list>
#include <system_error>

#include "core/fail.h"
#include "serve/api_error.h"

namespace weft::serve {
namespace {

using Outcome = httplib::Server::HandlerResponse;

constexpr uint64_t max_head_bytes = 64 << 10;
// Beyond one for each generation that may run or wait. Further clients wait to be served.
constexpr int64_t spare_connections = 256;
constexpr std::chrono::seconds keep_alive(10);

// One request and its response.
struct Exchange {
  Connection& connection;
  bool knows_chunks = true;
  bool read_whole_request = false;  // else the next request cannot be found
};

// The library hands its handlers no state of ours.
thread_local Exchange* current = nullptr;

// The library's versions differ in which of these they declare, so none says `override`.
// NOLINTBEGIN(modernize-use-override)
class ConnectionStream final : public httplib::Stream {
 public:
  explicit ConnectionStream(Connection& connection) : connection_(connection) {}

  ssize_t read(char* bytes, size_t size) { return connection_.read({bytes, size}); }
  ssize_t write(const char* bytes, size_t size) {
    return connection_.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  socket_t socket() const { return connection_.socket(); }

  // read() and write() do their own waiting, and no handler asks for an address.
  bool is_readable() const { return true; }
  bool is_writable() const { return true; }
  bool wait_readable() const { return true; }
  bool wait_writable() const { return true; }
  time_t duration() const { return 0; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}

 private:
  Connection& connection_;
};
// NOLINTEND(modernize-use-override)

HttpRequest head_of(const httplib::Request& request) {
  return {.method = request.method,
          .path = request.path,
          .host = request.get_header_value("Host"),
          .origin = request.get_header_value("Origin"),
          .authorization = request.get_header_value("Authorization"),
          .requested_headers = request.get_header_value("Access-Control-Request-Headers"),
          .client_has_gone = [&connection = current->connection] {
            return connection.client_has_gone();
          }};
}

// 0 if the header is absent.
uint64_t content_length(const httplib::Request& request) {
  const std::string text = request.get_header_value("Content-Length");
  uint64_t length = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
  if (error == std::errc::result_out_of_range) return UINT64_MAX;
  if (end != text.data() + text.size()) throw ApiError(400, "Content-Length is not a number");
  return length;
}

void send(HttpResponse from, httplib::Response& to) {
  to.status = from.status;
  for (const auto& [name, value] : from.headers) to.set_header(name, value);
  to.set_header("X-Content-Type-Options", "nosniff");
  if (!current->read_whole_request) to.set_header("Connection", "close");
  if (!from.json.empty()) to.set_content(from.json, "application/json");
  if (!from.stream) return;
  to.set_header("Cache-Control", "no-cache");
  to.set_header("X-Accel-Buffering", "no");  // else nginx holds the events back
  const auto provider = [stream = std::move(from.stream)](size_t, httplib::DataSink& sink) {
    bool is_open = true;
    stream([&](std::string_view text) {
      is_open = is_open && sink.write(text.data(), text.size());
      return is_open;
    });
    if (is_open) sink.done();
    return is_open;
  };
  if (current->knows_chunks) {
    to.set_chunked_content_provider("text/event-stream", provider);
  } else {
    to.set_content_provider("text/event-stream", provider);
  }
}

}  // namespace

class HttpServer::Listener final : httplib::Server {
 public:
  explicit Listener(const ServerOptions& options)
      : max_body_bytes_(options.max_body_bytes),
        timeout_(options.client_timeout),
        max_connections_(options.batch.max_running + options.max_queue + spare_connections) {
    new_task_queue = [] { return new httplib::ThreadPool(1); };  // it only starts our threads
    set_socket_options(reuse_address);
    set_keep_alive_timeout(keep_alive.count());
    set_keep_alive_max_count(INT32_MAX);
    set_payload_max_length(SIZE_MAX);
    forget_socket_error();
    if (options.port == 0 ? bind_to_any_port(options.host) < 0
                          : !bind_to_port(options.host, options.port)) {
      const std::string cause = bind_error();
      fail<IoError>("serve", "cannot listen on port {} of {}: {}", options.port, options.host,
                    cause.empty() ? "no such address" : cause);
    }
    deepen_backlog(svr_sock_);
    address_ = local_address(svr_sock_);
  }

  ~Listener() override { finish(); }

  const Address& address() const { return address_; }

  void start(HttpHandler& handler) {
    handler_ = &handler;
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      return on_head(request, response);
    });
    Post(".*",
         [this](const httplib::Request& request, httplib::Response& response,
                const httplib::ContentReader& reader) { on_body(request, response, reader); });
    set_error_handler(HandlerWithResponse([this](const auto& request, httplib::Response& response) {
      if (!response.body.empty()) return Outcome::Unhandled;
      answer(head_of(request), response, [&]() -> HttpResponse { refuse_head(response.status); });
      return Outcome::Handled;
    }));
    accepting_ = std::async(std::launch::async, [this] { listen_after_bind(); });
    // stop() does nothing until then.
    while (!is_running() && !has_ended(accepting_, std::chrono::milliseconds(1))) continue;
  }

  void finish() {
    if (stopping_.exchange(true)) return;
    if (!accepting_.valid()) return close_socket(svr_sock_.exchange(INVALID_SOCKET));
    stop();
    accepting_.wait();
    connections_.clear();
  }

 private:
  static bool has_ended(const std::future<void>& task, std::chrono::milliseconds wait = {}) {
    return task.wait_for(wait) == std::future_status::ready;
  }

  bool process_and_close_socket(socket_t socket) override {
    const auto is_full = [this] {
      connections_.remove_if([](const std::future<void>& task) { return has_ended(task); });
      return std::ssize(connections_) >= max_connections_;
    };
    while (is_full()) has_ended(connections_.front(), std::chrono::milliseconds(10));
    try {
      connections_.push_back(std::async(std::launch::async, [this, socket] { converse(socket); }));
    } catch (const std::system_error&) {
      close_socket(socket);  // the system has no thread to give
    }
    return true;
  }

  void converse(Socket socket) {
    Connection connection(socket, timeout_, stopping_);
    ConnectionStream stream(connection);
    while (connection.await_request(std::min<Connection::Duration>(keep_alive, timeout_))) {
      Exchange exchange{connection};
      current = &exchange;
      connection.allow(max_head_bytes);
      bool client_closes = false;
      const bool replied = process(stream, client_closes);
      current = nullptr;
      if (!replied || client_closes || !exchange.read_whole_request || !exchange.knows_chunks)
        return;
    }
  }

  template <class Stream>
  bool process(Stream& stream, bool& client_closes) {
    const std::function<void(httplib::Request&)> prepare = [this](httplib::Request& request) {
      // Every body is JSON, whatever it claims, and every reply is whole and uncompressed.
      for (const char* name : {"Content-Type", "Accept-Encoding"}) request.headers.erase(name);
      request.ranges.clear();
      current->knows_chunks = request.version != "HTTP/1.0";
      current->connection.allow(8 * max_body_bytes_ + max_head_bytes);  // with the chunks' framing
    };
    if constexpr (requires { this->process_request(stream, false, client_closes, prepare); }) {
      return this->process_request(stream, false, client_closes, prepare);
    } else {
      return this->process_request(stream, "", 0, "", 0, false, client_closes, prepare);
    }
  }

  Outcome on_head(const httplib::Request& request, httplib::Response& response) {
    const HttpRequest head = head_of(request);
    bool wants_body = false;
    answer(head, response, [&]() -> std::optional<HttpResponse> {
      const uint64_t length = content_length(request);
      current->read_whole_request = length == 0 && !request.has_header("Transfer-Encoding");
      handler_->screen(head);
      if (length > max_body_bytes_) refuse_size();
      wants_body = request.method == "POST" && !current->read_whole_request;
      if (wants_body) return std::nullopt;
      return handler_->respond(head);
    });
    return wants_body ? Outcome::Unhandled : Outcome::Handled;
  }

  void on_body(const httplib::Request& request, httplib::Response& response,
               const httplib::ContentReader& reader) {
    HttpRequest whole = head_of(request);
    answer(whole, response, [&] {
      bool fits = true;
      const bool complete = reader([&](const char* bytes, size_t size) {
        fits = fits && size <= max_body_bytes_ - whole.body.size();
        if (fits) whole.body.append(bytes, size);
        return fits;
      });
      if (!fits || current->connection.is_over_allowance()) refuse_size();
      if (!complete) refuse_unreadable(400);
      current->read_whole_request = true;
      return handler_->respond(whole);
    });
  }

  void answer(const HttpRequest& request, httplib::Response& response,
              const std::function<std::optional<HttpResponse>()>& make) const {
    try {
      if (std::optional<HttpResponse> made = make()) send(std::move(*made), response);
    } catch (const std::exception&) {
      send(handler_->refuse(request, std::current_exception()), response);
    }
  }

  [[noreturn]] void refuse_size() const {
    throw ApiError(413, message("the body is over the limit of {} bytes", max_body_bytes_));
  }

  [[noreturn]] static void refuse_head(int status) {
    if (current->connection.is_over_allowance()) {
      throw ApiError(431, message("the headers are over the limit of {} bytes", max_head_bytes));
    }
    refuse_unreadable(status);
  }

  [[noreturn]] static void refuse_unreadable(int status) {
    if (current->connection.is_late()) throw ApiError(408, "the request took too long to arrive");
    throw ApiError(status, status == 414 ? "the URL is too long" : "the request is not valid HTTP");
  }

  uint64_t max_body_bytes_;
  Connection::Duration timeout_;
  int64_t max_connections_;
  Address address_;
  HttpHandler* handler_ = nullptr;
  std::atomic<bool> stopping_ = false;
  std::future<void> accepting_;
  std::list<std::future<void>> connections_;  // the pool's one thread's, until accepting_ ends
};

HttpServer::HttpServer(const ServerOptions& options)
    : listener_(std::make_unique<Listener>(options)) {}
HttpServer::~HttpServer() = default;

const Address& HttpServer::address() const { return listener_->address(); }
void HttpServer::start(HttpHandler& handler) { listener_->start(handler); }
void HttpServer::stop() { listener_->finish(); }

}  // namespace weft::serve
