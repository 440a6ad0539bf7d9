#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "weft/generate/batch.h"
#include "weft/text/chat_template.h"

namespace weft {

struct ServerOptions {
  std::string host = "127.0.0.1";
  int port = 8080;  ///< 0 takes a free one
  /// Unless it is empty, every request but /health must carry it as a bearer token.
  std::string api_key;
  /// The web pages that may call the server, such as "http://localhost:3000".
  std::vector<std::string> allowed_origins;
  std::string model_name = "weft";
  uint64_t max_body_bytes = uint64_t{4} << 20;
  /// How many generations may wait, beyond the batch's max_running.
  int64_t max_queue = 256;
  /// For a client to send its whole request, and to take each piece of the reply.
  std::chrono::milliseconds client_timeout = std::chrono::seconds(30);
  BatchOptions batch;
};

/// Serves a model over HTTP with OpenAI's API, on threads of its own, for as long as it lives.
/// A build with WEFT_SERVER off lacks it.
class Server {
 public:
  /// The model must outlive the server. Throws IoError if it cannot listen.
  Server(const LanguageModel& model, const ChatTemplate& chat, const ServerOptions& options = {});
  Server(Server&&) noexcept;
  Server& operator=(Server&&) noexcept;
  /// Answers the unfinished requests with an error, and closes every connection.
  ~Server();

  int port() const;
  /// Such as "http://127.0.0.1:8080".
  std::string url() const;
  /// True once its device is lost. It then answers 503 until a server with a new model replaces it.
  bool has_failed() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
