#include "train/plan.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/cache_folder.h"
#include "core/fail.h"
#include "train/config_json.h"
#include "train/defaults.h"
#include "train/setup.h"
#include "train/token_cache.h"
#include "weft/models/create.h"
#include "weft/models/load.h"
#include "weft/text/tokenizer_training.h"

namespace weft::train {
namespace {

namespace fs = std::filesystem;

struct Corpora {
  explicit Corpora(const TrainConfig& config) : data(*config.data, *config.text_field) {
    if (config.val_data) val_data.emplace(*config.val_data, *config.text_field);
  }
  std::string digest() const { return data.digest() + (val_data ? "+" + val_data->digest() : ""); }

  Corpus data;
  std::optional<Corpus> val_data;
};

TrainConfig continued(TrainConfig given, const TrainConfig& recorded) {
  const Json now = to_json(given), before = to_json(recorded);
  for (const auto& [key, value] : now.members()) {
    if (may_change_on_resume(key) || value == before[key]) continue;
    fail<ArgumentError>("train", "cannot resume with {} {}: the run has {}", key, value.dump(),
                        before[key].is_null() ? "none" : before[key].dump());
  }
  if (given.steps && recorded.steps && given.steps != recorded.steps) {
    warn("the schedule now ends at step {}, not {}", *given.steps, *recorded.steps);
  }
  given.fill_from(recorded);
  return given;
}

void check_request(const TrainConfig& config) {
  if (!config.data || config.data->empty()) fail<ArgumentError>("train", "--data is required");
  if (!config.from) return check_architecture(*config.arch);
  if (config.layers || config.heads || config.width || config.bias) {
    fail<ArgumentError>("train", "--from fixes the model's layers, heads, width and biases");
  }
}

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

/// `base` holds the model to fine-tune, if there is one.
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

fs::path token_cache_for(const TrainConfig& config) {
  if (config.cache_dir) return *config.cache_dir;
  const fs::path shared = cache_folder("tokens");
  std::error_code error;
  fs::create_directories(shared, error);
  return error ? fs::path(*config.out) / ".tokens" : shared;
}

void read_tokens(Plan& plan, const Corpora& corpora) {
  const TrainConfig& config = plan.record.config;
  const fs::path cache = token_cache_for(config);
  const TokenData all = cached_tokens(corpora.data, plan.tokenizer, cache);
  plan.train_tokens = all;
  if (corpora.val_data) {
    plan.val_tokens = cached_tokens(*corpora.val_data, plan.tokenizer, cache);
  } else {
    const double share = std::ceil(*config.val_fraction * static_cast<double>(all.size()));
    const int64_t held_out = std::min(static_cast<int64_t>(share), *config.val_tokens);
    plan.train_tokens = all.slice(0, all.size() - held_out);
    plan.val_tokens = all.slice(all.size() - held_out, held_out);
  }
  const int64_t context = config.context.value_or(1);
  if (plan.train_tokens.size() <= context || plan.val_tokens.size() < 2) {
    fail<ArgumentError>(
        "train",
        "the data is too short: it has {} tokens to train on and {} held out, and a "
        "context of {} needs {} and 2",
        plan.train_tokens.size(), plan.val_tokens.size(), context, context + 1);
  }
}

void check_fit(const Transformer& model, const Plan& plan) {
  const TrainConfig& config = plan.record.config;
  if (config.arch && config.arch != model.architecture()) {
    fail<ArgumentError>("train", "the model is a {}, not a {}", model.architecture(), *config.arch);
  }
  if (plan.tokenizer.vocab_size() > model.vocab_size()) {
    fail<ArgumentError>("train", "the tokenizer has {} tokens, and the model only {}",
                        plan.tokenizer.vocab_size(), model.vocab_size());
  }
}

/// `weights` is null for a new model.
void make_model(Plan& plan, const ModelFiles* weights, const Device& device) {
  TrainConfig& config = plan.record.config;
  const int64_t tokens = plan.train_tokens.size();
  const DeviceKind kind = device.info().kind;
  if (weights != nullptr)
    plan.model = load_model(*weights, {.device = device, .dtype = DType::f32});
  if (config.from) {
    choose_fine_tuning_sizes(config, tokens, kind, plan.model->context_length());
  } else {
    choose_sizes(config, tokens, kind);
  }
  choose_schedule(config, tokens, kind);
  choose_precision(config, device);
  config.validate();
  if (!plan.model) {
    plan.model = new_model(config, plan.tokenizer.vocab_size(), device);
    if (const auto end = plan.tokenizer.special_ids().eos) plan.model->set_end_ids({*end});
  }
  check_fit(*plan.model, plan);
  prepare_model(*plan.model, config);
}

/// So that the run resumes from any working directory.
void make_absolute(std::optional<std::vector<std::string>>& paths) {
  if (!paths) return;
  for (std::string& path : *paths) path = fs::absolute(path).string();
}

}  // namespace

Plan make_plan(const TrainConfig& given, const RunOptions& options, RunFolder& folder) {
  const RunRecord earlier = options.resume ? folder.reopen() : RunRecord();
  TrainConfig config = with_preset(options.resume ? continued(given, earlier.config) : given);
  check_request(config);
  if (!options.resume) folder.check_unused();

  const Corpora corpora(config);
  if (options.resume && corpora.digest() != earlier.data_digest) {
    fail<ArgumentError>("train", "cannot resume: the data is not the text that the run began with");
  }
  make_absolute(config.data);
  make_absolute(config.val_data);

  std::shared_ptr<const ModelFiles> weights;
  if (folder.has_last()) {
    weights = ModelFiles::from_path(folder.last());
  } else if (config.from) {
    weights = open_model_files(*config.from, {.on_progress = options.on_download});
  }
  const Tokenizer tokenizer = folder.has_last()
                                  ? Tokenizer::load(*weights)
                                  : choose_tokenizer(config, corpora, weights.get(), options);
  Plan plan{.record = {config, corpora.digest(), options.device.describe()},
            .tokenizer = tokenizer};
  read_tokens(plan, corpora);
  make_model(plan, weights.get(), options.device);
  plan.record.parameters = plan.model->parameter_count();
  plan.record.vocab_size = plan.model->vocab_size();
  plan.record.train_tokens = plan.train_tokens.size();
  plan.record.val_tokens = plan.val_tokens.size();
  return plan;
}

}  // namespace weft::train
