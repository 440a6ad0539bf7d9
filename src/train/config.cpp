#include "weft/train/config.h"

#include <algorithm>
#include <variant>

#include "core/fail.h"
#include "train/config_json.h"
#include "weft/optim/schedule.h"

namespace weft {
namespace {

using C = TrainConfig;
using List = std::vector<std::string>;
template <class T>
using Member = std::optional<T> C::*;

constexpr double most_steps = optim::Schedule::max_steps;
constexpr double largest_size = 1 << 20;
constexpr double largest_number = 3e38;  // within f32
constexpr double below_one = 0.999999;

constexpr std::string_view model_prefix = "model.";

enum Resume { fixed, loose };

struct Field {
  std::string_view key;
  // In the order of Setting::Kind, and then the seed.
  std::variant<Member<bool>, Member<int64_t>, Member<double>, Member<std::string>, Member<List>,
               Member<uint64_t>>
      member;
  Resume resume;
  std::string_view help;
  double lowest = 0, highest = largest_number;
};

// A resumed run checks its data by content, so the paths may change.
constexpr Field fields[] = {
    {"data", &C::data, loose, "Text, JSON Lines of text or chat, or a folder; may repeat"},
    {"out", &C::out, loose, "The run's folder"},
    {"preset", &C::preset, fixed, "shakespeare-char, shakespeare-cpu or gpt2"},
    {"val_data", &C::val_data, loose, "Held-out data (default: the end of the data); may repeat"},
    {"text_field", &C::text_field, loose, "The field of a JSON record to read (default: text)"},
    {"val_fraction", &C::val_fraction, fixed, "The share to hold out (default: 0.1)", 1e-9, 0.9},
    {"val_tokens", &C::val_tokens, fixed, "The most tokens to hold out (default: 4000000)", 2},
    {"tokenizer", &C::tokenizer, fixed, "char, bpe, bpe:N or a MODEL"},
    {"chat_template", &C::chat_template, fixed, "A Jinja file, in place of the model's own"},
    {"cache_dir", &C::cache_dir, loose, "The folder for tokenised corpora"},
    {"arch", &C::arch, fixed, "A new model's architecture, such as llama (default: gpt2)"},
    {"from", &C::from, fixed, "A MODEL to fine-tune"},
    {"layers", &C::layers, fixed, "Blocks in a new model", 1, 4096},
    {"heads", &C::heads, fixed, "Attention heads in a new model", 1, largest_size},
    {"width", &C::width, fixed, "The width of a new model", 1, largest_size},
    {"context", &C::context, fixed, "Tokens in a sequence", 1, largest_size},
    {"bias", &C::bias, fixed, "Train a new model's biases, which some presets keep at zero"},
    {"dropout", &C::dropout, fixed, "The dropout rate", 0, below_one},
    {"freeze", &C::freeze, fixed,
     "Parameters to leave alone, such as embeddings or h.0; may repeat"},
    {"lora", &C::lora, fixed, "Train a LoRA adapter of this rank, and leave the base alone", 1,
     4096},
    {"lora_alpha", &C::lora_alpha, fixed, "Scales it by alpha / rank (default: twice the rank)",
     1e-9, 1e9},
    {"lora_dropout", &C::lora_dropout, fixed, "The dropout rate of its input (default: 0)", 0,
     below_one},
    {"lora_targets", &C::lora_targets, fixed,
     "What it adapts, such as q_proj,v_proj (default: all)"},
    {"steps", &C::steps, loose, "Updates in all, which fixes the schedule", 1, most_steps},
    {"batch", &C::batch, fixed, "Sequences an update", 1, largest_size},
    {"seed", &C::seed, fixed, "For weights, batches and dropout (default: 0)"},
    {"optimizer", &C::optimizer, fixed, "adamw (the default), adam, muon, sgd or momentum"},
    {"lr", &C::lr, fixed, "The peak learning rate"},
    {"min_lr", &C::min_lr, fixed, "Where the cosine ends (default: a tenth of the peak)"},
    {"warmup", &C::warmup, fixed, "Steps of linear warm-up", 0, most_steps},
    {"weight_decay", &C::weight_decay, fixed, "The decay of matrices"},
    {"beta1", &C::beta1, fixed, "Adam's first beta, or SGD's momentum", 0, below_one},
    {"beta2", &C::beta2, fixed, "Adam's second beta", 0, below_one},
    {"clip", &C::clip, fixed, "The largest gradient norm, or 0 for any (default: 1)"},
    {"precision", &C::precision, loose, "f32, or mixed (the default with matrix units)"},
    {"micro_batch", &C::micro_batch, loose, "Sequences in one pass (default: what fits)", 1},
    {"checkpoint_activations", &C::checkpoint_activations, loose,
     "Save memory by computing each block again for backward"},
    {"eval_every", &C::eval_every, loose, "Steps between evaluations; 0 for the last step alone"},
    {"save_every", &C::save_every, loose, "Steps between saves (default: as evaluations)"},
    {"patience", &C::patience, loose, "Stop after N evaluations with no new best (default: never)"},
    {"sample_tokens", &C::sample_tokens, loose, "The length of each sample; 0 for none", 0, 65536},
    {"sample_prompt", &C::sample_prompt, loose,
     "How samples start (default: as the held-out text)"},
};

/// Calls `action` with the pointer to a field's member.
template <class Action>
void with_member(const Field& field, const Action& action) {
  std::visit(action, field.member);
}

template <class T>
void assign(std::optional<T>& target, const Json& value) {
  if constexpr (std::is_same_v<T, List>) {
    if (value.is_string()) return assign(target, Json::array({value}));
  }
  target = value.as_optional<T>();
}

template <class T>
void assign_text(std::optional<T>& target, std::string_view key, std::string_view text) {
  if constexpr (std::is_same_v<T, std::string>) {
    target = text;
  } else if constexpr (std::is_same_v<T, List>) {
    (target ? *target : target.emplace()).emplace_back(text);
  } else {
    try {
      target = Json::parse(text.starts_with('.') ? message("0{}", text) : text, key).as<T>();
    } catch (const FormatError&) {
      fail<ArgumentError>(key, "'{}' is not {}", text,
                          std::is_same_v<T, bool>       ? "true or false"
                          : std::is_floating_point_v<T> ? "a finite number"
                          : std::is_signed_v<T>         ? "a whole number"
                                                        : "a whole number from 0");
    }
  }
}

std::string with_underscores(std::string_view key) {
  std::string name(key);
  std::ranges::replace(name, '-', '_');
  return name;
}

const Field* find_field(std::string_view key) {
  const Field* found = std::ranges::find(fields, with_underscores(key), &Field::key);
  return found == std::end(fields) ? nullptr : found;
}

std::string not_a_setting() {
  std::string text = "is not a setting; the settings are";
  for (const Field& field : fields)
    text += message("{} {}", &field == fields ? "" : ",", field.key);
  return text + ", and model.KEY for an architecture's own";
}

void check_choice(std::string_view key, const std::optional<std::string>& value,
                  const List& choices) {
  if (!value || std::ranges::find(choices, *value) != choices.end()) return;
  std::string known;
  for (const std::string& choice : choices) known += (known.empty() ? "" : ", ") + choice;
  fail<ArgumentError>(key, "'{}' is not one of {}", *value, known);
}

}  // namespace

Json train::to_json(const TrainConfig& config) {
  Json json = Json::object();
  for (const Field& field : fields) {
    with_member(field, [&](auto member) {
      if (config.*member) json.set(field.key, *(config.*member));
    });
  }
  for (const auto& [key, value] : config.model) json.set(message("{}{}", model_prefix, key), value);
  return json;
}

TrainConfig train::config_from_json(const Json& json) {
  TrainConfig config;
  for (const Json::Member& entry : json.members()) {
    const Json value = json[entry.first];
    if (entry.first.starts_with(model_prefix)) {
      config.set(entry.first, value.is_string() ? value.as_string() : value.dump());
      continue;
    }
    const Field* field = find_field(entry.first);
    if (field == nullptr) value.reject(not_a_setting());
    with_member(*field, [&](auto member) { assign(config.*member, value); });
  }
  return config;
}

bool train::may_change_on_resume(std::string_view key) {
  return !key.starts_with(model_prefix) && find_field(key)->resume == loose;
}

std::vector<TrainConfig::Setting> TrainConfig::settings() {
  std::vector<Setting> list;
  for (const Field& field : fields) {
    const bool is_seed = std::holds_alternative<Member<uint64_t>>(field.member);
    const auto kind =
        is_seed ? Setting::Kind::integer : static_cast<Setting::Kind>(field.member.index());
    list.push_back({field.key, kind, field.help});
  }
  return list;
}

TrainConfig TrainConfig::from_file(const std::filesystem::path& path) {
  const Json json = read_json(path);
  return train::config_from_json(json.contains("config") ? json["config"] : json);
}

void TrainConfig::set(std::string_view key, std::string_view value) {
  if (key.starts_with(model_prefix)) {
    model[with_underscores(key.substr(model_prefix.size()))] = value;
    return;
  }
  const Field* field = find_field(key);
  if (field == nullptr) fail<ArgumentError>("train", "'{}' {}", key, not_a_setting());
  with_member(*field, [&](auto member) { assign_text(this->*member, field->key, value); });
}

void TrainConfig::set(std::string_view assignment) {
  const size_t sign = assignment.find('=');
  if (sign == std::string_view::npos) {
    fail<ArgumentError>("train", "'{}' is not KEY=VALUE", assignment);
  }
  set(assignment.substr(0, sign), assignment.substr(sign + 1));
}

void TrainConfig::fill_from(const TrainConfig& defaults) {
  model.insert(defaults.model.begin(), defaults.model.end());
  for (const Field& field : fields) {
    with_member(field, [&](auto member) {
      if (!(this->*member)) this->*member = defaults.*member;
    });
  }
}

void TrainConfig::validate() const {
  for (const Field& field : fields) {
    with_member(field, [&]<class T>(Member<T> member) {
      if constexpr (std::is_arithmetic_v<T>) {
        if (!(this->*member)) return;
        const auto value = static_cast<double>(*(this->*member));
        if (value >= field.lowest && value <= field.highest) return;
        const bool is_high = value > field.highest;
        fail<ArgumentError>(field.key, "must be at {} {}, not {}", is_high ? "most" : "least",
                            is_high ? field.highest : field.lowest, value);
      }
    });
  }
  check_choice("optimizer", optimizer, {"adamw", "adam", "muon", "sgd", "momentum"});
  check_choice("precision", precision, {"f32", "mixed"});
  if (lr && min_lr && *min_lr > *lr) {
    fail<ArgumentError>("min_lr", "{} is over the peak rate of {}", *min_lr, *lr);
  }
  if (width && heads && *width % *heads != 0) {
    fail<ArgumentError>("heads", "{} do not divide the width of {}", *heads, *width);
  }
  if (batch && context && *batch * *context > INT32_MAX) {
    fail<ArgumentError>("batch", "{} sequences of {} are over the limit of {} tokens", *batch,
                        *context, INT32_MAX);
  }
}

}  // namespace weft
