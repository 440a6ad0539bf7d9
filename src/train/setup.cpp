#include "train/setup.h"

#include <algorithm>

#include "core/fail.h"
#include "weft/autograd.h"
#include "weft/models/create.h"
#include "weft/optim/rules.h"

namespace weft::train {
namespace {

/// Whether `pattern` spells whole dotted parts of `name`. A * stands for any text.
bool names_part_of(std::string_view pattern, const std::string& name) {
  // Files put these before the names that a model has.
  for (const std::string_view prefix : {"transformer.", "model."}) {
    if (pattern.starts_with(prefix)) pattern.remove_prefix(prefix.size());
  }
  if (pattern.ends_with('.')) pattern.remove_suffix(1);
  const std::string pieces = message(".{}.*", pattern);
  const std::string text = message(".{}.", name);
  size_t at = 0;
  for (size_t start = 0; start < pieces.size();) {
    const size_t length = pieces.find('*', start) - start;
    at = text.find(pieces.substr(start, length), at);
    if (at == std::string::npos) return false;
    at += length;
    start += length + 1;
  }
  return true;
}

/// Blocks are numbered, so this leaves the embeddings, the final norm and the head.
bool is_outside_blocks(std::string_view name) {
  return std::ranges::adjacent_find(name, [](char first, char second) {
           return first == '.' && second >= '0' && second <= '9';
         }) == name.end();
}

/// Returns whether any parameter matched.
bool freeze_matching(const Transformer& model, std::string_view pattern) {
  bool matched = false;
  for (const auto& [name, parameter] : model.named_parameters()) {
    const bool is_embedding = pattern == "embeddings" && is_outside_blocks(name);
    if (!is_embedding && !names_part_of(pattern, name)) continue;
    set_requires_grad(parameter, false);
    matched = true;
  }
  return matched;
}

void freeze_listed(const Transformer& model, std::string_view pattern) {
  if (freeze_matching(model, pattern)) return;
  const std::vector<nn::NamedTensor> all = model.named_parameters();
  fail<ArgumentError>("freeze", "'{}' matches no parameter; they have names such as {} and {}",
                      pattern, all.front().name, all[all.size() / 2].name);
}

}  // namespace

std::vector<std::string> split_at_commas(const std::optional<std::vector<std::string>>& list) {
  std::vector<std::string> items;
  for (const std::string& text : list.value_or(std::vector<std::string>())) {
    for (size_t start = 0; start <= text.size(); start += items.back().size() + 1) {
      items.push_back(text.substr(start, text.find(',', start) - start));
    }
  }
  return items;
}

std::unique_ptr<Transformer> new_model(const TrainConfig& config, int64_t vocab_size,
                                       const Device& device) {
  const ModelSizes sizes{.vocab_size = vocab_size,
                         .context_length = *config.context,
                         .width = *config.width,
                         .layers = *config.layers,
                         .heads = *config.heads,
                         .settings = config.model};
  return create_model(*config.arch, sizes, device, *config.seed);
}

void prepare_model(Transformer& model, const TrainConfig& config) {
  if (config.dropout) model.set_dropout(*config.dropout);
  model.checkpoint_activations(*config.checkpoint_activations);
  // Biases of zero are no biases, in files that other programs still load.
  if (config.bias == false) freeze_matching(model, "bias");
  if (!config.freeze) return;
  for (const std::string& pattern : split_at_commas(config.freeze)) freeze_listed(model, pattern);
  if (std::ranges::none_of(model.parameters(), [](const Tensor& x) { return requires_grad(x); })) {
    fail<ArgumentError>("freeze", "no parameter is left to train");
  }
}

std::unique_ptr<optim::Optimizer> make_optimizer(const Transformer& model,
                                                 const TrainConfig& config) {
  const optim::Options options{.learning_rate = optim::cosine({.peak = *config.lr,
                                                               .floor = *config.min_lr,
                                                               .warmup_steps = *config.warmup,
                                                               .total_steps = *config.steps}),
                               .weight_decay = *config.weight_decay,
                               .clip_norm = *config.clip,
                               .mixed_precision = config.precision == "mixed"};
  const optim::AdamOptions adam{.beta1 = *config.beta1, .beta2 = *config.beta2};
  const std::string& name = *config.optimizer;
  if (name == "adamw") return std::make_unique<optim::AdamW>(model, options, adam);
  if (name == "adam") return std::make_unique<optim::Adam>(model, options, adam);
  if (name == "muon") {
    return std::make_unique<optim::Muon>(model, options, optim::MuonOptions{.adamw = adam});
  }
  const optim::SgdOptions sgd{.momentum = name == "momentum" ? *config.beta1 : 0};
  return std::make_unique<optim::Sgd>(model, options, sgd);
}

TrainerOptions trainer_options(const TrainConfig& config, uint64_t max_memory,
                               const Communicator& ranks) {
  return {.batch = {*config.batch, *config.context},
          .seed = *config.seed,
          .micro_batch = config.micro_batch,
          .max_memory = max_memory,
          .ranks = ranks};
}

}  // namespace weft::train
