#include "train/plan_data.h"

#include <algorithm>
#include <charconv>

#include "core/cache_folder.h"
#include "core/fail.h"
#include "train/conversations.h"
#include "train/defaults.h"
#include "train/token_cache.h"
#include "weft/text/tokenizer_training.h"

namespace weft::train {
namespace {

namespace fs = std::filesystem;

/// Null if `name` is that of a model.
std::unique_ptr<TokenizerTrainer> tokenizer_trainer(std::string_view name) {
  if (name == "char") return TokenizerTrainer::characters();
  if (!name.starts_with("bpe:")) return nullptr;
  BpeTrainingOptions options;
  const char* const end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + 4, end, options.vocab_size);
  if (error != std::errc() || stop != end) {
    fail<ArgumentError>("tokenizer", "'{}' is not bpe:N with a whole number of tokens", name);
  }
  return TokenizerTrainer::bpe(options);
}

Tokenizer learn_tokenizer(TokenizerTrainer& trainer, const Corpora& corpora, bool by_character) {
  const DocumentSink sink{[&](std::string_view chunk) { trainer.add(chunk); },
                          [&] { trainer.end_document(); }};
  corpora.data.read(sink);
  if (by_character) {
    // It must spell the held-out text too, and the newline between documents.
    if (corpora.val_data) corpora.val_data->read(sink);
    if (corpora.data.documents() > 1) trainer.add("\n");
  }
  return trainer.finish();
}

fs::path token_cache_for(const TrainConfig& config) {
  if (config.cache_dir) return *config.cache_dir;
  const fs::path shared = cache_folder("tokens");
  std::error_code error;
  fs::create_directories(shared, error);
  return error ? fs::path(*config.out) / ".tokens" : shared;
}

Dataset read_text(const Plan& plan, const Corpus& corpus) {
  return Dataset(cached_tokens(corpus, plan.tokenizer, token_cache_for(plan.record.config)));
}

void read_conversations(Plan& plan, const Corpora& corpora, const ModelFiles* base,
                        DeviceKind device) {
  TrainConfig& config = plan.record.config;
  const auto no_files = ModelFiles::from_sources("a new model", {});
  const ChatTemplate chat =
      ChatTemplate::load(base != nullptr ? *base : *no_files, plan.tokenizer, plan.chat_template);
  plan.chat_template = chat.source();
  EncodedConversations encoded(corpora.data, chat);
  std::optional<EncodedConversations> held_out;
  if (corpora.val_data) held_out.emplace(*corpora.val_data, chat);
  const int64_t longest = std::max(encoded.longest(), held_out ? held_out->longest() : 0);
  choose_chat_context(config, longest, device,
                      plan.model ? plan.model->context_length() : INT32_MAX);
  plan.train_data = Dataset(encoded.take_rows(*config.context));
  if (held_out) plan.val_data = Dataset(held_out->take_rows(*config.context));
}

}  // namespace

Corpora::Corpora(const TrainConfig& config) : data(*config.data, *config.text_field) {
  if (!config.val_data) return;
  val_data.emplace(*config.val_data, *config.text_field);
  if (val_data->is_chat() == data.is_chat()) return;
  fail<ArgumentError>("train", "{} holds conversations, so {} must too",
                      data.is_chat() ? "--data" : "--val-data",
                      data.is_chat() ? "--val-data" : "--data");
}

Tokenizer choose_tokenizer(TrainConfig& config, const Corpora& corpora, const ModelFiles* base,
                           const RunOptions& options) {
  if (base != nullptr && Tokenizer::present_in(*base)) {
    if (config.tokenizer) fail<ArgumentError>("train", "{} has its own tokenizer", base->name());
    return Tokenizer::load(*base);
  }
  if (base != nullptr && !config.tokenizer) {
    fail<ArgumentError>("train", "{} has no tokenizer; name one with --tokenizer", base->name());
  }
  config.fill_from({.tokenizer = "bpe"});
  const std::string& name = *config.tokenizer;
  const auto trainer = tokenizer_trainer(name == "bpe" ? default_bpe(corpora.data.bytes()) : name);
  if (trainer) return learn_tokenizer(*trainer, corpora, name == "char");
  return Tokenizer::load(*open_model_files(
      name, {.parts = ModelParts::tokenizer, .on_progress = options.on_download}));
}

void read_datasets(Plan& plan, const Corpora& corpora, const ModelFiles* base, DeviceKind device) {
  if (corpora.data.is_chat()) {
    read_conversations(plan, corpora, base, device);
  } else {
    plan.train_data = read_text(plan, corpora.data);
    if (corpora.val_data) plan.val_data = read_text(plan, *corpora.val_data);
  }
  const TrainConfig& config = plan.record.config;
  if (!corpora.val_data) {
    plan.val_data = plan.train_data.hold_out(*config.val_fraction, *config.val_tokens);
  }
  check_length(plan.train_data, plan.val_data, config.context.value_or(1));
}

}  // namespace weft::train
