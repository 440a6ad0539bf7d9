#include "train/plan.h"

#include "core/fail.h"
#include "io/text_file.h"
#include "text/tokenizer_impl.h"
#include "train/base_model.h"
#include "train/config_json.h"
#include "train/defaults.h"
#include "train/plan_data.h"
#include "train/setup.h"
#include "weft/io/adapter_files.h"
#include "weft/models/adapter.h"
#include "weft/models/create.h"
#include "weft/nn/lora.h"

namespace weft::train {
namespace {

namespace fs = std::filesystem;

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

bool shapes_an_adapter(const TrainConfig& config) {
  return config.lora_alpha || config.lora_dropout || config.lora_targets;
}

void check_request(const TrainConfig& config) {
  if (!config.data || config.data->empty()) fail<ArgumentError>("train", "--data is required");
  if (config.lora && !config.from) fail<ArgumentError>("train", "--lora needs a base: give --from");
  if (!config.lora && shapes_an_adapter(config)) {
    fail<ArgumentError>("train", "--lora-alpha, --lora-dropout and --lora-targets need --lora");
  }
  if (!config.from) return check_architecture(*config.arch, config.model);
  if (!config.model.empty()) fail<ArgumentError>("train", "--from fixes the model's settings");
  if (config.layers || config.heads || config.width || config.bias) {
    fail<ArgumentError>("train", "--from fixes the model's layers, heads, width and biases");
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

/// Makes the model, unless one has been loaded.
void complete_model(Plan& plan, const Device& device) {
  TrainConfig& config = plan.record.config;
  const int64_t tokens = plan.train_data.tokens();
  const DeviceKind kind = device.info().kind;
  if (config.from) {
    choose_fine_tuning_sizes(config, tokens, kind, plan.model->context_length());
  } else {
    choose_sizes(config, tokens, kind);
  }
  choose_schedule(config, plan.train_data.epoch_tokens(*config.context), kind);
  config.validate();
  if (!plan.model) {
    plan.model = new_model(config, plan.tokenizer.vocab_size(), device);
    if (const auto end = plan.tokenizer.special_ids().eos) plan.model->set_end_ids({*end});
  }
  check_fit(*plan.model, plan);
  prepare_model(*plan.model, config);
}

/// A checkpoint holds the template that its run began with.
std::optional<std::string> choose_chat_template(const TrainConfig& config, const ModelFiles* files,
                                                bool is_checkpoint) {
  if (config.chat_template && !is_checkpoint) {
    return read_text_file(*config.chat_template, ChatTemplate::max_source_bytes);
  }
  return files != nullptr ? ChatTemplate::find_source(*files) : std::nullopt;
}

/// A tokenizer saves the template that it holds.
Tokenizer with_template(const Tokenizer& tokenizer, const std::optional<std::string>& source) {
  if (!source || source == tokenizer.impl().spec.chat_template) return tokenizer;
  text::TokenizerSpec spec = tokenizer.impl().spec;
  spec.chat_template = source;
  return text::make_tokenizer(std::move(spec));
}

/// An adapter that trains on keeps its base, and its settings.
std::optional<std::string> choose_base_name(const TrainConfig& config, const ModelFiles* files,
                                            bool is_checkpoint) {
  if (!config.lora) return std::nullopt;
  if (!holds_adapter(*files)) return config.from;
  if (!is_checkpoint && shapes_an_adapter(config)) {
    fail<ArgumentError>("train", "{} fixes the adapter's alpha, dropout and targets", *config.from);
  }
  return adapter_base_name(*files);
}

int64_t parameters_without_adapter(const Transformer& model) {
  int64_t count = 0;
  for (const nn::NamedTensor& parameter : model.named_parameters()) {
    if (!nn::is_lora_parameter(parameter)) count += parameter.tensor.numel();
  }
  return count;
}

/// So that the run resumes from any working directory.
void make_absolute(std::optional<std::vector<std::string>>& paths) {
  if (!paths) return;
  for (std::string& path : *paths) path = fs::absolute(path).string();
}

Plan plan_from(TrainConfig config, const Corpora& corpora, const RunOptions& options,
               const RunFolder& folder) {
  make_absolute(config.data);
  make_absolute(config.val_data);

  std::shared_ptr<const ModelFiles> weights;
  if (folder.has_last()) {
    weights = open_model_files(folder.last().string(), {.on_progress = options.on_download});
  } else if (config.from) {
    weights = open_model_files(*config.from, {.on_progress = options.on_download});
  }
  const Tokenizer tokenizer = folder.has_last()
                                  ? Tokenizer::load(*weights)
                                  : choose_tokenizer(config, corpora, weights.get(), options);
  choose_precision(config, options.device);
  Plan plan{.record = {config, corpora.digest(), options.device.describe()},
            .tokenizer = tokenizer,
            .chat_template = choose_chat_template(config, weights.get(), folder.has_last()),
            .base_name = choose_base_name(config, weights.get(), folder.has_last())};
  if (weights) plan.model = load_for_training(*weights, plan.record.config, options.device);
  read_datasets(plan, corpora, weights.get(), options.device.info().kind);
  plan.tokenizer = with_template(plan.tokenizer, plan.chat_template);
  complete_model(plan, options.device);
  plan.record.parameters = parameters_without_adapter(*plan.model);
  plan.record.vocab_size = plan.model->vocab_size();
  plan.record.train_tokens = plan.train_data.tokens();
  plan.record.val_tokens = plan.val_data.tokens();
  return plan;
}

}  // namespace

void Plan::save(const fs::path& folder) const {
  base_name ? save_adapter(*model, folder, *base_name) : model->save(folder);
  tokenizer.save(folder);
}

Plan make_plan(const TrainConfig& given, const RunOptions& options, RunFolder& folder) {
  const RunRecord earlier = options.resume ? folder.reopen() : RunRecord();
  TrainConfig config = with_preset(options.resume ? continued(given, earlier.config) : given);
  check_request(config);
  if (!options.resume) folder.check_unused();

  const Corpora corpora(config);
  if (options.resume && corpora.digest() != earlier.data_digest) {
    fail<ArgumentError>("train", "cannot resume: the data is not the text that the run began with");
  }
  return plan_from(std::move(config), corpora, options, folder);
}

Plan follow_plan(const RunRecord& leader, const RunOptions& options, const RunFolder& folder) {
  const Corpora corpora(leader.config);
  if (corpora.digest() != leader.data_digest) {
    fail<ArgumentError>("train", "the data is not the text that rank 0 has");
  }
  return plan_from(leader.config, corpora, options, folder);
}

}  // namespace weft::train
