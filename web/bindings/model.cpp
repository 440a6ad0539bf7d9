// Describing models, and their tokenizers.

#include "model.h"

#include "io/file_checks.h"
#include "weft/io/gguf.h"
#include "weft/io/model_summary.h"
#include "weft/text/chat_template.h"

namespace weft::web {
namespace {

ModelSummary summarize_network(const Transformer& network) {
  ModelSummary summary;
  for (const auto& [name, tensor] : network.stored_tensors()) {
    summary.parameters += tensor.numel();
    summary.bytes += byte_size(tensor.dtype(), tensor.numel());
    summary.tensors.push_back({name, std::string(to_string(tensor.dtype())), tensor.shape()});
  }
  return summary;
}

std::string value_as_text(const GgufValue& value) {
  using Type = GgufValue::Type;
  if (value.is_array()) return message("{} items", value.size());
  if (value.is_string()) return value.as<std::string>();
  if (value.type() == Type::boolean) return message("{}", value.as<bool>());
  if (value.type() == Type::f32) return message("{}", value.as<float>());
  return message("{}", value.as<double>());
}

Json metadata_as_text(const Model& model, const GgufMetadata& stored) {
  Json texts = Json::object();
  for (const std::string& key : stored.keys()) texts.set(key, value_as_text(stored[key]));
  if (!stored.keys().empty()) return texts;
  const Json config = model.files->contains("config.json")
                          ? read_json(*model.files, "config.json")
                          : Json::parse(model.network->config_json(), "config.json");
  for (const auto& [key, value] : config.members()) {
    texts.set(key, value.is_string() ? value.as_string() : value.dump());
  }
  return texts;
}

Json describe_model(const Model& model) {
  const ModelFiles& files = *model.files;
  const ModelSummary summary =
      has_stored_weights(files) ? summarize_model(files) : summarize_network(*model.network);
  Json tensors = Json::array();
  for (const auto& [name, dtype, shape] : summary.tensors) {
    tensors.push_back(Json::object(
        {{"name", name}, {"dtype", dtype}, {"shape", std::vector(shape.begin(), shape.end())}}));
  }
  return Json::object({{"name", files.name()},
                       {"architecture", model.network->architecture()},
                       {"parameters", summary.parameters},
                       {"bytes", summary.bytes},
                       {"contextLength", model.network->context_length()},
                       {"vocabSize", model.network->vocab_size()},
                       {"hasTokenizer", model.tokenizer.has_value()},
                       {"hasChatTemplate", own_chat_template(files).has_value()},
                       {"metadata", metadata_as_text(model, summary.metadata)},
                       {"tensors", tensors}});
}

Task tokenize(Call& call) {
  const Tokenizer& tokenizer = call.object<Model>(call["model"])->required_tokenizer();
  co_return tokenizer.encode(call["text"].as_string(),
                             {.special_tokens = call["special"].value_or(true)});
}

Task detokenize(Call& call) {
  const Tokenizer& tokenizer = call.object<Model>(call["model"])->required_tokenizer();
  co_return tokenizer.decode(call["ids"].as<std::vector<int32_t>>());
}

const Command tokenize_command("tokenize", tokenize);
const Command detokenize_command("detokenize", detokenize);

}  // namespace

const Tokenizer& Model::required_tokenizer() const {
  if (!tokenizer) {
    fail<NotFoundError>(files->name(),
                        "the model has no tokenizer, so it takes only ids; load it together with "
                        "tokenizer.json, tokenizer.model, or vocab.json and merges.txt");
  }
  return *tokenizer;
}

bool has_stored_weights(const ModelFiles& files) {
  return files.contains(gguf_file) || files.contains(weights_file) ||
         files.contains(shard_index_file);
}

std::optional<std::string> own_chat_template(const ModelFiles& files) {
  try {
    return ChatTemplate::find_source(files);
  } catch (const FormatError&) {
    return std::nullopt;  // the tokenizer has warned of it
  }
}

Json add_model(const std::shared_ptr<Model>& model) {
  const Json info = describe_model(*model);
  return Json::object({{"handle", add_object(model)}, {"info", info}});
}

}  // namespace weft::web
