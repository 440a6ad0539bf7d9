#include "core/fail.h"
#include "models/gguf/config.h"
#include "text/gguf/write.h"

namespace weft::gguf {
namespace {

void write_end_ids(const Transformer& model, GgufMetadata& metadata) {
  std::vector<int32_t> ids = model.end_ids();
  for (const std::string_view role : {"eos", "eot", "eom"}) {
    const std::string key = message("tokenizer.ggml.{}_token_id", role);
    if (!metadata.contains(key) && !ids.empty()) metadata.set(key, static_cast<uint32_t>(ids[0]));
    std::erase(ids, metadata[key].value_or<int64_t>(-1));
  }
  if (!ids.empty()) warn("GGUF holds three end ids, so {} is left out", ids.front());
}

}  // namespace

Description describe_model(const Transformer& model, const Tokenizer* tokenizer,
                           const std::string& source, std::string_view name) {
  GgufMetadata metadata(source);
  const Tensor divisors = write_config(model, metadata);
  metadata.set("general.name", std::string(name));
  if (tokenizer != nullptr) {
    text::gguf::write_tokenizer(*tokenizer, model.vocab_size(), metadata);
  } else {
    warn("{} has no tokenizer, so the file will take token ids only", source);
    metadata.set("tokenizer.ggml.model", "none");
  }
  write_end_ids(model, metadata);
  return {metadata, divisors};
}

}  // namespace weft::gguf
