#include "serve/order.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "generate/chat_turn.h"
#include "io/json_extent.h"
#include "io/text_file.h"
#include "serve/fields.h"

namespace weft::serve {
namespace {

constexpr int64_t most_choices = 128;
constexpr int64_t most_logprobs = 20;
constexpr int64_t default_completion_tokens = 16;
constexpr size_t most_stops = 64;
constexpr size_t longest_stop = 1024;
constexpr size_t most_prompts = 2048;
constexpr size_t most_messages = 16384;
constexpr size_t most_biases = 16384;
constexpr size_t most_json_values = 1 << 20;  // each takes some 200 bytes once parsed

std::vector<std::string> read_stops(const Json& value) {
  if (!value.is_string() && !value.is_array()) value.reject("must be a string or a list of them");
  auto stops =
      value.is_string() ? std::vector{value.as_string()} : value.as<std::vector<std::string>>();
  std::erase(stops, "");
  if (stops.size() > most_stops ||
      std::ranges::any_of(stops, [](const auto& stop) { return stop.size() > longest_stop; })) {
    value.reject(message("takes at most {} strings of {} bytes", most_stops, longest_stop));
  }
  return stops;
}

uint64_t read_seed(const Json& value) {
  return value.as<double>() < 0 ? value.as<int64_t>() : value.as<uint64_t>();
}

std::vector<std::pair<int32_t, float>> read_bias(const Json& value, int64_t vocab_size) {
  if (value.members().size() > most_biases) value.reject(message("has over {} ids", most_biases));
  std::vector<std::pair<int32_t, float>> bias;
  for (const auto& [key, amount] : value.members()) {
    int32_t id = -1;
    const char* end = key.data() + key.size();
    if (std::from_chars(key.data(), end, id).ptr != end || id < 0 || id >= vocab_size) {
      value.reject(message("must have token ids below {} as its keys", vocab_size));
    }
    bias.emplace_back(id, Fields::within(amount, -100.F, 100.F));
  }
  return bias;
}

std::optional<Sampling> read_sampling(Fields& fields) {
  const auto mass = [&](const char* name) {  // 0 keeps one token
    return std::max(fields.read(name, 0.0, 1.0).value_or(1), std::numeric_limits<double>::min());
  };
  Sampling sampling{.temperature = fields.read("temperature", 0.0, 100.0).value_or(1),
                    .top_k = fields.read<int64_t>("top_k", -1, INT32_MAX),
                    .top_p = mass("top_p"),
                    .min_p = fields.read("min_p", 0.0, 1.0).value_or(0),
                    .typical_p = mass("typical_p")};
  if (sampling.top_k < 1) sampling.top_k.reset();
  return sampling.temperature > 0 ? std::optional(sampling) : std::nullopt;
}

void read_settings(Fields& fields, int64_t vocab_size, Order& order) {
  GenerationConfig& config = order.settings.config;
  config.max_tokens = order.endpoint == Endpoint::chat ? INT64_MAX : default_completion_tokens;
  for (const char* name : {"max_tokens", "max_completion_tokens"}) {  // the newer name wins
    config.max_tokens = fields.read<int64_t>(name, 0, INT64_MAX).value_or(config.max_tokens);
  }
  config.sampling = read_sampling(fields);
  config.repetition_penalty = fields.read("repetition_penalty", 0.01, 100.0).value_or(1);
  config.seed = fields.read("seed", read_seed);
  config.stop = fields.read("stop", read_stops).value_or(config.stop);
  if (fields.read<bool>("ignore_eos").value_or(false)) config.end_ids.emplace();

  LogitOffsets& offsets = order.settings.offsets;
  offsets.presence_penalty = fields.read("presence_penalty", -2.F, 2.F).value_or(0);
  offsets.frequency_penalty = fields.read("frequency_penalty", -2.F, 2.F).value_or(0);
  offsets.bias =
      fields.read("logit_bias", [&](const Json& value) { return read_bias(value, vocab_size); })
          .value_or(offsets.bias);

  order.choices = fields.read<int64_t>("n", 1, most_choices).value_or(1);
  order.stream = fields.read<bool>("stream").value_or(false);
  if (const Json value = fields.take("stream_options"); !value.is_null()) {
    Fields options(value);
    order.stream_usage = options.read<bool>("include_usage").value_or(false);
    options.allow_only("include_obfuscation", {false});
    options.finish();
  }

  // There is one model, whatever a client calls it, and labels change no reply.
  for (const char* name : {"model", "user", "safety_identifier", "prompt_cache_key"}) {
    fields.read<std::string>(name);
  }
  fields.take("metadata");
  fields.allow_only("store", {false});
  fields.allow_only("service_tier", {"auto", "default"});
}

// Text beyond this may be far too long for the context.
size_t plausible_bytes(int64_t context) { return 8 * std::max<size_t>(context, 1024); }

// Encoding megabytes takes seconds, and their start is enough to refuse them. A cut changes only
// the tokens near it, which the second context allows for.
void refuse_if_far_too_long(std::string_view text, const Tokenizer& tokenizer, int64_t context) {
  for (size_t size = plausible_bytes(context); size < text.size(); size *= 2) {
    std::string_view start = text.substr(0, size);
    start.remove_suffix(incomplete_utf8_suffix(start));
    if (std::ssize(tokenizer.encode(start)) <= 2 * std::max<int64_t>(context, 1024)) continue;
    throw GenerationError(
        GenerationError::Cause::context,
        message("the prompt is far longer than the context of {} tokens", context));
  }
}

// A string, a list of ids, or a list of either.
std::vector<Order::Prompt> read_prompts(const Json& value, const Tokenizer& tokenizer,
                                        int64_t context) {
  const auto one = [&](const Json& prompt) -> Order::Prompt {
    if (prompt.is_array()) return {prompt.as<std::vector<int32_t>>()};
    if (!prompt.is_string()) prompt.reject("must be a string or a list of token ids");
    refuse_if_far_too_long(prompt.as_string(), tokenizer, context);
    return {tokenizer.encode(prompt.as_string(), {.add_bos = true}), prompt.as_string()};
  };
  if (!value.is_array() || value.items().empty() || value.items()[0].is_number())
    return {one(value)};
  if (value.items().size() > most_prompts) value.reject(message("has over {} items", most_prompts));
  std::vector<Order::Prompt> prompts;
  for (const Json& item : value.items()) {
    // One that is too long will be refused, and the rest with it.
    if (std::ssize(prompts.emplace_back(one(item)).ids) >= context) break;
  }
  return prompts;
}

void read_completion(Fields& fields, const Tokenizer& tokenizer, int64_t context, Order& order) {
  order.settings.logprobs = fields.read<int64_t>("logprobs", 0, most_logprobs);
  order.echo = fields.read<bool>("echo").value_or(false);
  if (order.echo && order.settings.logprobs) {
    fields.refuse("echo", "is not supported together with 'logprobs'", "unsupported_value");
  }
  fields.allow_only("best_of", {order.choices, 1});
  fields.allow_only("suffix", {""});
  auto prompts = fields.read(
      "prompt", [&](const Json& value) { return read_prompts(value, tokenizer, context); });
  if (!prompts) fields.refuse("prompt", "is required", "missing_required_parameter");
  order.prompts = std::move(*prompts);
}

std::string read_content(const Json& value) {
  if (value.is_string()) return value.as_string();
  if (!value.is_array()) value.reject("must be a string or a list of parts");
  std::string text;
  for (const Json& item : value.items()) {
    Fields part(item);
    part.allow_only("type", {"text"});
    const std::optional<std::string> own = part.read<std::string>("text");
    if (!own) part.refuse("text", "is required", "missing_required_parameter");
    part.finish();
    text += (text.empty() ? "" : "\n") + *own;
  }
  return text;
}

ChatMessage read_message(const Json& value) {
  Fields fields(value);
  std::string role = fields.read<std::string>("role").value_or("");
  if (role == "developer") role = "system";
  if (role != "system" && role != "user" && role != "assistant") {
    fields.refuse("role", "must be system, developer, user or assistant", "unsupported_value");
  }
  const std::optional<std::string> content = fields.read("content", read_content);
  if (!content && role != "assistant") {
    fields.refuse("content", "is required", "missing_required_parameter");
  }
  Json extra = Json::object();
  for (const char* name : {"name", "reasoning_content"}) {
    if (const auto text = fields.read<std::string>(name)) extra.set(name, *text);
  }
  for (const char* name : {"tool_calls", "annotations"}) fields.allow_only(name, {Json::array()});
  fields.finish();
  return {role, content.value_or(""), extra.members().empty() ? "" : extra.dump()};
}

void read_chat(Fields& fields, const ChatTemplate& chat, int64_t context, bool is_large,
               Order& order) {
  const auto top = fields.read<int64_t>("top_logprobs", 0, most_logprobs).value_or(0);
  if (fields.read<bool>("logprobs").value_or(false)) {
    order.settings.logprobs = top;
  } else if (top > 0) {
    fields.refuse("top_logprobs", "needs 'logprobs' to be true");
  }
  for (const char* name : {"tools", "functions"}) fields.allow_only(name, {Json::array()});
  for (const char* name : {"tool_choice", "function_call"})
    fields.allow_only(name, {"none", "auto"});
  fields.read<bool>("parallel_tool_calls");  // says nothing without tools
  fields.allow_only("response_format", {Json::object({{"type", "text"}})});
  fields.allow_only("modalities", {Json::array({"text"})});

  const auto variables = fields.read("chat_template_kwargs", [](const Json& value) {
    if (!value.is_object()) value.reject("must be an object");
    return value.dump();
  });
  auto ids = fields.read("messages", [&](const Json& value) {
    if (value.items().empty()) value.reject("is empty");
    if (value.items().size() > most_messages)
      value.reject(message("has over {} items", most_messages));
    std::vector<ChatMessage> messages;
    for (const Json& item : value.items()) messages.push_back(read_message(item));
    const ChatOptions options{.variables_json = variables.value_or("")};
    if (is_large) refuse_if_far_too_long(chat.render(messages, options), chat.tokenizer(), context);
    return chat.encode(messages, options);
  });
  if (!ids) fields.refuse("messages", "is required", "missing_required_parameter");
  order.prompts = {{std::move(*ids)}};
  order.settings.decode = {.special_tokens = false};
}

std::string text_of(std::span<const int32_t> ids, const Tokenizer& tokenizer) {
  StreamDecoder decoder(tokenizer);
  std::string text;
  for (const int32_t id : ids) text += decoder.push(id);
  return text + decoder.finish();
}

}  // namespace

std::vector<BatchRequest> Order::requests() const {
  std::vector<BatchRequest> all;
  for (const Prompt& prompt : prompts) {
    for (int64_t i = 0; i < choices; ++i) {
      BatchRequest& request = all.emplace_back(settings);
      request.prompt = prompt.ids;
      if (request.config.seed) *request.config.seed += i;
    }
  }
  return all;
}

OrderReader::OrderReader(const LanguageModel& model, ChatTemplate chat,
                         const BatchGenerator& generator)
    : model_(model), chat_(std::move(chat)), generator_(generator) {}

Order OrderReader::read(Endpoint endpoint, std::string_view body) const {
  if (measure_json(body).values > most_json_values) {
    throw ApiError(400, message("the body holds more than {} JSON values", most_json_values));
  }
  Fields fields(Json::parse(body, "request"));
  Order order{endpoint};
  const int64_t context = generator_.context();
  read_settings(fields, model_.vocab_size(), order);
  if (endpoint == Endpoint::completions) {
    read_completion(fields, chat_.tokenizer(), context, order);
  } else {
    read_chat(fields, chat_, context, body.size() > plausible_bytes(context), order);
    const bool ignores_eos = order.settings.config.end_ids.has_value();
    if (!ignores_eos) add_turn_ends(order.settings.config, chat_, model_);
  }
  fields.finish();

  try {
    for (Order::Prompt& prompt : order.prompts) {
      generator_.check({prompt.ids, order.settings.config});
      if (prompt.text.empty()) prompt.text = text_of(prompt.ids, chat_.tokenizer());
    }
  } catch (const InputError&) {
    throw ApiError::from(std::current_exception(),
                         endpoint == Endpoint::chat ? "messages" : "prompt");
  }
  return order;
}

}  // namespace weft::serve
