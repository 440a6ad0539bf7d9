#pragma once

#include <mutex>

#include "serve/access.h"
#include "serve/http.h"
#include "serve/order.h"
#include "serve/worker.h"

namespace weft::serve {

/// OpenAI's routes, and /health.
class Api final : public HttpHandler {
 public:
  Api(const LanguageModel& model, const ChatTemplate& chat, const ServerOptions& options,
      bool on_loopback);

  void screen(const HttpRequest& request) const override;
  HttpResponse respond(const HttpRequest& request) override;
  HttpResponse refuse(const HttpRequest& request, const std::exception_ptr& error) const override;

  /// Ends every generation with an error.
  void stop() { worker_.stop(); }
  bool is_closed() const { return worker_.is_closed(); }

 private:
  HttpResponse route(const HttpRequest& request);
  Json health() const;
  Json model_json() const;
  Order read_order(Endpoint endpoint, const std::string& body);
  HttpResponse complete(Endpoint endpoint, const HttpRequest& request);

  Access access_;
  Tokenizer tokenizer_;
  std::string model_name_;
  int64_t created_;
  Worker worker_;
  OrderReader orders_;
  std::mutex large_body_;
};

}  // namespace weft::serve
