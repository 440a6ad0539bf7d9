#include "serve/api.h"

#include <ctime>

#include "core/fail.h"
#include "serve/reply.h"

namespace weft::serve {
namespace {

constexpr std::string_view health_path = "/health";
constexpr std::string_view models_path = "/v1/models";
constexpr std::string_view model_prefix = "/v1/models/";
constexpr std::string_view completions_path = "/v1/completions";
constexpr std::string_view chat_path = "/v1/chat/completions";

constexpr std::chrono::milliseconds client_check_interval(50);
// A parsed body takes many times its size, so large ones take turns.
constexpr size_t large_body_bytes = 256 << 10;

// Empty if there is no such route.
std::string method_for(std::string_view path) {
  if (path == completions_path || path == chat_path) return "POST";
  return path == health_path || path == models_path || path.starts_with(model_prefix) ? "GET" : "";
}

// Feeds the reply until it is done, or its client has gone, or on_event() returns false.
void follow(Worker::Job& job, Reply& reply, const std::function<bool()>& client_has_gone,
            const std::function<bool()>& on_event) {
  while (!reply.done() && !client_has_gone()) {
    for (const BatchEvent& event : job.wait(client_check_interval)) {
      reply.add(event);
      if (!on_event()) return;
    }
  }
}

}  // namespace

Api::Api(const LanguageModel& model, const ChatTemplate& chat, const ServerOptions& options,
         bool on_loopback)
    : access_(options, on_loopback),
      tokenizer_(chat.tokenizer()),
      model_name_(options.model_name),
      created_(std::time(nullptr)),
      worker_(BatchGenerator(model, options.batch, &tokenizer_),
              options.batch.max_running + options.max_queue),
      orders_(model, chat, worker_.generator()) {}

void Api::screen(const HttpRequest& request) const {
  access_.check_not_a_strange_page(request);
  // A browser asks what it may send, without the key.
  const bool is_preflight = request.method == "OPTIONS" && !request.origin.empty();
  if (request.path != health_path && !is_preflight) access_.check_key(request);
  const std::string method = method_for(request.path);
  if (method.empty()) {
    throw ApiError(404, message("there is nothing at {}", request.path), "", "unknown_url");
  }
  if (request.method != method && !is_preflight && !(request.method == "HEAD" && method == "GET")) {
    throw ApiError(405, message("{} takes {}, not {}", request.path, method, request.method));
  }
}

HttpResponse Api::respond(const HttpRequest& request) {
  HttpResponse response = route(request);
  access_.add_cors_headers(request, response);
  return response;
}

HttpResponse Api::refuse(const HttpRequest& request, const std::exception_ptr& error) const {
  const ApiError refusal = ApiError::from(error);
  HttpResponse response{.status = refusal.status(), .json = refusal.body().dump()};
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (response.status == 405) response.headers.emplace_back("Allow", method_for(request.path));
  if (response.status == 429) response.headers.emplace_back("Retry-After", "1");
  access_.add_cors_headers(request, response);
  return response;
}

HttpResponse Api::route(const HttpRequest& request) {
  const std::string_view path = request.path;
  if (request.method == "OPTIONS") return {.status = 204};
  if (path == completions_path) return complete(Endpoint::completions, request);
  if (path == chat_path) return complete(Endpoint::chat, request);
  if (path == health_path) return {.json = health().dump()};
  if (path == models_path) {
    return {.json =
                Json::object({{"object", "list"}, {"data", Json::array({model_json()})}}).dump()};
  }
  if (path.substr(model_prefix.size()) != model_name_) {
    throw ApiError(404, message("the only model here is '{}'", model_name_), "model",
                   "model_not_found");
  }
  return {.json = model_json().dump()};
}

Json Api::health() const {
  const BatchStatus status = worker_.status();
  return Json::object({{"status", "ok"},
                       {"running", status.running},
                       {"waiting", status.waiting},
                       {"cache_tokens", status.cache_tokens},
                       {"free_cache_tokens", status.free_cache_tokens}});
}

Json Api::model_json() const {
  return Json::object({{"id", model_name_},
                       {"object", "model"},
                       {"created", created_},
                       {"owned_by", "weft"},
                       {"max_model_len", worker_.generator().context()}});
}

Order Api::read_order(Endpoint endpoint, const std::string& body) {
  std::unique_lock turn(large_body_, std::defer_lock);
  if (body.size() > large_body_bytes) turn.lock();
  return orders_.read(endpoint, body);
}

HttpResponse Api::complete(Endpoint endpoint, const HttpRequest& request) {
  Order order = read_order(endpoint, request.body);
  if (const int64_t count = order.choices * std::ssize(order.prompts); count > worker_.capacity()) {
    throw ApiError(400,
                   message("{} choices are more than the {} that this server can queue", count,
                           worker_.capacity()),
                   order.choices > 1 ? "n" : "prompt");
  }
  const bool streams = order.stream;
  const std::shared_ptr<Worker::Job> job = worker_.submit(order.requests(), streams);
  const auto reply = std::make_shared<Reply>(std::move(order), tokenizer_, model_name_);
  if (!streams) {
    follow(*job, *reply, request.client_has_gone, [] { return true; });
    if (!reply->done()) throw ApiError(400, "the client closed the connection");
    return {.json = reply->whole().dump()};
  }
  return {.stream = [job, reply, gone = request.client_has_gone](const HttpResponse::Write& write) {
    const auto write_news = [&] {
      const std::string chunks = reply->take_chunks();
      return chunks.empty() || write(chunks);
    };
    try {
      if (write_news()) follow(*job, *reply, gone, write_news);
    } catch (const std::exception&) {
      write(Reply::as_event(ApiError::from(std::current_exception()).body()));
    }
  }};
}

}  // namespace weft::serve
