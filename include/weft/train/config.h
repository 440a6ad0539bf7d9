#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// The settings of a training run. One that is left empty comes from the preset, or else from the
/// defaults for fine-tuning, or else is chosen from the corpus and the device.
struct TrainConfig {
  /// Each field below is a setting of the same name.
  struct Setting {
    enum class Kind { boolean, integer, number, text, list };

    std::string_view key;
    Kind kind;
    std::string_view help;
  };
  static std::vector<Setting> settings();

  /// "shakespeare-char", "shakespeare-cpu" or "gpt2". Throws ArgumentError.
  static TrainConfig from_preset(std::string_view name);
  /// A JSON object of settings, or a run's run.json. Throws FormatError, for an unknown key too.
  static TrainConfig from_file(const std::filesystem::path& path);

  /// Sets a field from text, or appends to a list. A key may have '-' for '_'. Throws
  /// ArgumentError.
  void set(std::string_view key, std::string_view value);
  /// The same from "KEY=VALUE".
  void set(std::string_view assignment);
  /// Gives each empty field the value that it has in `defaults`.
  void fill_from(const TrainConfig& defaults);
  /// Throws ArgumentError for a value that no run could accept.
  void validate() const;

  bool operator==(const TrainConfig&) const = default;

  std::optional<std::string> out;  ///< the run's folder
  std::optional<std::string> preset;

  // Data
  std::optional<std::vector<std::string>> data;      ///< text files, JSON Lines and folders
  std::optional<std::vector<std::string>> val_data;  ///< else the end of `data` is held out
  std::optional<std::string> text_field;             ///< of a JSON record
  std::optional<double> val_fraction;
  std::optional<int64_t> val_tokens;         ///< the most that `val_fraction` holds out
  std::optional<std::string> tokenizer;      ///< "char", "bpe", "bpe:N", or a model
  std::optional<std::string> chat_template;  ///< a Jinja file, in place of the model's own
  std::optional<std::string> cache_dir;      ///< for tokenised corpora

  // Model
  std::optional<std::string> arch;
  std::optional<std::string> from;  ///< a model to fine-tune
  std::optional<int64_t> layers, heads, width, context;
  /// The architecture's own settings. Their keys have "model." before them in set() and in files.
  std::map<std::string, std::string> model;
  std::optional<bool> bias;  ///< false keeps a new model's biases at zero
  std::optional<double> dropout;
  std::optional<std::vector<std::string>> freeze;  ///< parts of parameter names; * is a wildcard

  // LoRA
  std::optional<int64_t> lora;  ///< the rank of an adapter that trains in place of `from`
  std::optional<double> lora_alpha, lora_dropout;
  std::optional<std::vector<std::string>> lora_targets;  ///< as in LoraOptions

  // Optimization
  std::optional<int64_t> steps;  ///< the total, which fixes the schedule
  std::optional<int64_t> batch;  ///< sequences an update
  std::optional<uint64_t> seed;
  std::optional<std::string> optimizer;  ///< "adamw", "adam", "muon", "sgd" or "momentum"
  std::optional<double> lr, min_lr;
  std::optional<int64_t> warmup;
  std::optional<double> weight_decay, beta1, beta2, clip;

  // Speed and memory
  std::optional<std::string> precision;  ///< "f32" or "mixed"
  std::optional<int64_t> micro_batch;    ///< the most sequences in one pass
  std::optional<bool> checkpoint_activations;

  // Progress
  std::optional<int64_t> eval_every, save_every;  ///< 0 for the last step alone
  std::optional<int64_t> patience;  ///< stops after so many evaluations without a new best
  std::optional<int64_t> sample_tokens;
  std::optional<std::string> sample_prompt;
};

}  // namespace weft
