// The server's routes, called in process with what its HTTP library would have parsed.
#include <stdexcept>

#include "fuzz/inputs.h"
#include "fuzz/targets.h"
#include "serve/api.h"

namespace weft::fuzz {
namespace {

void run_request(std::string_view input) {
  static const auto model = sample_model("gpt2", sample_tokenizer().vocab_size());
  static const ChatTemplate chat(
      "{% for m in messages %}{{ m.name ~ m.content ~ suffix }}</s>{% endfor %}",
      sample_tokenizer());
  static serve::Api api(
      *model, chat,
      {.allowed_origins = {"http://localhost:3000"}, .max_queue = 2, .batch = {.max_running = 2}},
      true);
  Parts parts = split_parts(input);
  const serve::HttpRequest request{.method = parts.contains("body") ? "POST" : "GET",
                                   .path = parts["path"],
                                   .host = parts["host"],
                                   .origin = parts["origin"],
                                   .body = parts["body"],
                                   .client_has_gone = [] { return false; }};
  try {
    api.screen(request);
    const serve::HttpResponse response = api.respond(request);
    if (!response.stream) return;
    response.stream([](std::string_view event) {
      if (event.starts_with("data: {\"error\"")) throw std::logic_error(std::string(event));
      return true;
    });
  } catch (const Error& error) {
    if (api.refuse(request, std::current_exception()).status < 500) throw;
    throw std::logic_error(error.what());  // no request may make the server fail
  }
}

Seeds request_seeds() {
  Seeds seeds{join_parts({{"path", "/health"}, {"host", "[::1]:8080"}}),
              join_parts({{"path", "/v1/models"}, {"origin", "http://localhost:3000"}}),
              join_parts({{"path", "/v1/models/weft"}, {"host", "localhost"}})};
  for (const char* body : {
           R"({"prompt":"the cat","max_tokens":2,"stop":["a","\n"],"echo":true,"seed":-1})",
           R"({"prompt":[[1,2],[3]],"max_tokens":1,"logprobs":2,"logit_bias":{"5":-1.5},"seed":1})",
           R"({"prompt":["a"],"max_tokens":2,"n":2,"stream":true,"temperature":0.5,"top_k":3,
"top_p":0.9,"min_p":0.1,"typical_p":0.9,"repetition_penalty":1.1,"presence_penalty":1,"seed":1})",
       }) {
    seeds.push_back(join_parts({{"path", "/v1/completions"}, {"body", body}}));
  }
  for (const char* body : {
           R"({"messages":[{"role":"user","content":"a","name":"b"}],"max_completion_tokens":2,
"temperature":0,"logprobs":true,"top_logprobs":2,"chat_template_kwargs":{"suffix":[1]}})",
           R"({"messages":[{"role":"developer","content":[{"type":"text","text":"a"}]}],"seed":1,
"max_tokens":1,"stream":true,"stream_options":{"include_usage":true},"tools":[],"model":"a"})",
       }) {
    seeds.push_back(join_parts({{"path", "/v1/chat/completions"}, {"body", body}}));
  }
  return seeds;
}

}  // namespace

const Target request_target{"request", run_request, request_seeds};

}  // namespace weft::fuzz
