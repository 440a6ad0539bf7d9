// Generation and chat.
#include "c_api/native/handles.h"

using weft::c_api::Call;
using weft::c_api::guarded;

struct weft_chat {
  weft::BackgroundChat chat;
};

namespace {

template <class T>
std::optional<T> unless_zero(T value) {
  return value != 0 ? std::optional(value) : std::nullopt;
}

/// `config` with the options that are set.
weft::GenerationConfig with_options(weft::GenerationConfig config, Call call,
                                    const weft_generate_options* given) {
  const weft_generate_options options = call.options(given);
  if (options.max_tokens != 0) config.max_tokens = options.max_tokens;
  config.context = unless_zero(options.context);
  config.sampling = weft::choose_sampling({.temperature = unless_zero(options.temperature),
                                           .top_k = unless_zero(options.top_k),
                                           .top_p = unless_zero(options.top_p),
                                           .min_p = unless_zero(options.min_p)});
  if (options.repetition_penalty != 0) config.repetition_penalty = options.repetition_penalty;
  if (options.use_seed != 0) config.seed = options.seed;
  if (options.ignore_eos != 0) config.end_ids.emplace();
  for (const char* stop : call.array(options.stop, options.stop_count, "stop")) {
    config.stop.emplace_back(call.text(stop, "stop[i]"));
  }
  return config;
}

}  // namespace

weft_status weft_generate(const weft_model* model, const char* prompt,
                          const weft_generate_options* options, weft_job** job) {
  return guarded(__func__, [&](Call call) {
    weft_job*& started = call.result(job, "job");
    started = new weft_job{weft::start_generating(call.required(model, "model").loaded,
                                                  call.text(prompt, "prompt"),
                                                  with_options({}, call, options))};
  });
}

weft_status weft_generate_from_ids(const weft_model* model, const int32_t* ids, size_t count,
                                   const weft_generate_options* options, weft_job** job) {
  return guarded(__func__, [&](Call call) {
    weft_job*& started = call.result(job, "job");
    const std::span prompt = call.array(ids, count, "ids");
    started = new weft_job{weft::start_generating(call.required(model, "model").loaded,
                                                  std::vector(prompt.begin(), prompt.end()),
                                                  with_options({}, call, options))};
  });
}

weft_status weft_chat_create(const weft_model* model, const weft_chat_options* options,
                             weft_chat** chat) {
  return guarded(__func__, [&](Call call) {
    weft_chat*& created = call.result(chat, "chat");
    weft::LoadedModel loaded = call.required(model, "model").loaded;
    const weft_chat_options given = call.options(options);
    weft::ChatConfig config;
    if (given.system != nullptr) config.system = given.system;
    if (given.chat_template != nullptr) loaded.chat_template = given.chat_template;
    if (given.variables_json != nullptr) config.variables_json = given.variables_json;
    config.generation.context = unless_zero(given.context);
    config.generation.validate();
    created = new weft_chat{weft::BackgroundChat(std::move(loaded), std::move(config))};
  });
}

weft_status weft_chat_send(weft_chat* chat, const char* message,
                           const weft_generate_options* options, weft_job** job) {
  return guarded(__func__, [&](Call call) {
    weft_job*& started = call.result(job, "job");
    weft::GenerationConfig config = with_options(weft::ChatConfig().generation, call, options);
    if (config.context) call.refuse("a chat's context is set in weft_chat_options");
    started = new weft_job{
        call.required(chat, "chat").chat.send(call.text(message, "message"), std::move(config))};
  });
}

weft_status weft_chat_clear(weft_chat* chat) {
  return guarded(__func__, [&](Call call) { call.required(chat, "chat").chat.clear(); });
}

void weft_chat_free(weft_chat* chat) { delete chat; }
