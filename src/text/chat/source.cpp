// Where a model keeps its chat template, and what stands in for a missing one.
#include "core/fail.h"
#include "io/json.h"
#include "weft/io/gguf.h"
#include "weft/io/model_files.h"
#include "weft/text/chat_template.h"

namespace weft {
namespace {

constexpr std::string_view chat_ml = R"({% for message in messages %}
{{ '<|im_start|>' + message.role + '\n' + message.content + '<|im_end|>' }}
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}
)";

constexpr std::string_view transcript = R"({% for message in messages %}
{{ message.role | capitalize }}: {{ message.content | trim }}
{% endfor %}
{% if add_generation_prompt %}Assistant:{% endif %}
)";

std::optional<std::string> default_template(const Json& templates) {
  if (!templates.is_array()) return templates.as_optional<std::string>();
  for (const Json& named : templates.items()) {
    if (named["name"].as_string() == "default") return named["template"].as_string();
  }
  return std::nullopt;
}

std::string fallback_source(const ModelFiles& files, const Tokenizer& tokenizer) {
  const bool has_chat_ml = tokenizer.find("<|im_start|>") && tokenizer.find("<|im_end|>");
  warn("{} has no chat template; using {}", files.name(),
       has_chat_ml ? "ChatML" : "a plain transcript of 'User:' and 'Assistant:' lines");
  return message("{}{}", tokenizer.wants_bos() ? "{{ bos_token }}" : "",
                 has_chat_ml ? chat_ml : transcript);
}

}  // namespace

std::optional<std::string> ChatTemplate::find_source(const ModelFiles& files) {
  if (files.contains(gguf_file)) {
    return Gguf(files).metadata()["tokenizer.chat_template"].as_optional<std::string>();
  }
  if (files.contains("chat_template.jinja")) return files.read_text("chat_template.jinja");
  for (const char* name : {"tokenizer_config.json", "chat_template.json"}) {
    if (!files.contains(name)) continue;
    if (auto source = default_template(read_json(files, name)["chat_template"])) return source;
  }
  return std::nullopt;
}

ChatTemplate ChatTemplate::load(const ModelFiles& files, const Tokenizer& tokenizer,
                                const std::optional<std::string>& override_source) {
  if (override_source) return {*override_source, tokenizer};
  const std::string source = find_source(files).value_or("");
  return {source.empty() ? fallback_source(files, tokenizer) : source, tokenizer};
}

}  // namespace weft
