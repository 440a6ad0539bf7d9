// Loading and describing models, and their tokenizers.

#include "model.h"

#include "io/file_checks.h"
#include "weft/io/gguf.h"
#include "weft/io/model_summary.h"
#include "weft/models/load.h"
#include "weft/text/chat_template.h"

namespace weft::web {
namespace {

bool has_stored_weights(const ModelFiles& files) {
  return files.contains(gguf_file) || files.contains(weights_file) ||
         files.contains(shard_index_file);
}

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
                       {"hasChatTemplate", ChatTemplate::find_source(files).has_value()},
                       {"metadata", metadata_as_text(model, summary.metadata)},
                       {"tensors", tensors}});
}

Task load(Call& call) {
  std::map<std::string, std::shared_ptr<const ByteSource>> sources;
  const Json files = call["files"];
  for (const auto& [name, file] : files.members()) sources[name] = call.bytes(file);
  LoadOptions options{.device = runtime_device()};
  if (!call["dtype"].is_null()) {
    options.dtype = call["dtype"].as_string() == "f32" ? DType::f32 : DType::f16;
  }
  const auto model = std::make_shared<Model>();
  model->files = ModelFiles::from_sources(call["name"].as_string(), std::move(sources));
  model->network = load_model(*model->files, options);
  if (Tokenizer::present_in(*model->files)) model->tokenizer = Tokenizer::load(*model->files);
  // A GPU reports a lack of memory only once it has caught up.
  co_await call.read(Tensor::from<float>({0}, {1}, runtime_device()));
  co_return add_model(model);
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

const Command load_command("load", load);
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

Json add_model(const std::shared_ptr<Model>& model) {
  const Json info = describe_model(*model);
  return Json::object({{"handle", add_object(model)}, {"info", info}});
}

}  // namespace weft::web
