#include <filesystem>
#include <thread>

#include "chat_template_flag.h"
#include "command.h"
#include "core/fail.h"
#include "io/platform.h"
#include "model_flags.h"
#include "output.h"
#include "weft/serve/server.h"

namespace weft::cli {
namespace {

// A local model goes by the last part of its path, so that clients learn nothing of the disk.
std::string public_name(const std::string& model) {
  std::error_code error;
  if (!std::filesystem::exists(model, error)) return model;
  const std::filesystem::path path = std::filesystem::absolute(model, error).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

class Serve final : public Command {
  void declare(Flags& flags) override {
    model_.declare(flags);
    flags.option("--host", options_.host, "The address to listen on (default: 127.0.0.1)");
    flags.option("--port", options_.port, "The port; 0 takes a free one (default: 8080)")
        .at_least(0)
        .at_most(65535);
    flags.option("--api-key", api_key_, "The key that clients must send (default: $WEFT_API_KEY)")
        .value_name("KEY");
    flags
        .option("--allow-origin", options_.allowed_origins,
                "Let web pages from this origin call the server; may repeat")
        .value_name("URL");
    flags.option("--name", name_, "The model's id in replies (default: from MODEL)");
    chat_template_.declare(flags);
    flags.option("--context", options_.batch.context,
                 "The most tokens in a prompt and its reply (default: the model's, at most 4096)");
    flags
        .option("--max-running", options_.batch.max_running,
                "Requests that decode together (default: 32)")
        .at_least(1);
    flags.option("--max-queue", options_.max_queue, "Requests that may wait (default: 256)")
        .at_least(0);
    flags.option("--cache-tokens", options_.batch.cache_tokens,
                 "The room in the KV cache (default: a context a request, up to 2 GiB)");
    flags.option("--max-body", max_body_, "The largest request body (default: 4M)")
        .value_name("SIZE");
    flags.option("--client-timeout", timeout_, "Seconds for a client to send or read (default: 30)")
        .at_least(1);
  }

  void run(const Context& context) override {
    if (api_key_ && api_key_->empty()) fail<ArgumentError>("serve", "--api-key is empty");
    options_.api_key = api_key_.value_or(platform::environment("WEFT_API_KEY"));
    options_.model_name = name_.value_or(public_name(model_.name()));
    if (max_body_) options_.max_body_bytes = max_body_->bytes;
    if (timeout_) options_.client_timeout = std::chrono::seconds(*timeout_);

    serve(context, true);
    while (!platform::interrupted()) serve(context, false);
    print_status("shutting down");
  }

  /// Until an interrupt, or until the device is lost.
  void serve(const Context& context, bool is_first) {
    const LoadedModel loaded = model_.load(context);
    const ChatTemplate chat = chat_template_.load(*loaded.files, loaded.tokenizer());
    if (is_first) platform::catch_interrupts();
    const Server server(*loaded.model, chat, options_);
    options_.port = server.port();  // where its clients will look for the next one
    if (!is_first) {
      print_status("serving again at " + server.url());
    } else if (context.json) {
      print_json(Json::object(
          {{"url", server.url()}, {"port", server.port()}, {"model", options_.model_name}}));
    } else {
      print(message("serving {} at {}\n", options_.model_name, server.url()));
    }
    while (!platform::interrupted() && !server.has_failed()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  ModelFlags model_;
  ChatTemplateFlag chat_template_;
  ServerOptions options_;
  std::optional<std::string> api_key_, name_;
  std::optional<ByteCount> max_body_;
  std::optional<int> timeout_;
};

const Registration<Serve> serve_command("serve", "Serve a model over HTTP with OpenAI's API");

}  // namespace
}  // namespace weft::cli
