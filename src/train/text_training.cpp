#include "weft/train/text_training.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "io/text_file.h"
#include "train/dataset.h"
#include "train/defaults.h"
#include "train/setup.h"
#include "train/step_queue.h"
#include "weft/models/copy.h"
#include "weft/text/tokenizer_training.h"

namespace weft {

using namespace train;

namespace {

// An evaluation then costs about as much as one or two steps.
constexpr int64_t held_out_batches = 4;
// Less leaves no context worth the name.
constexpr size_t least_text_tokens = 64;

Tokenizer characters_of(std::string_view text) {
  if (text.empty()) fail<ArgumentError>("train", "the text is empty");
  if (!is_valid_utf8(text)) {
    fail<FormatError>("train", "the text is neither UTF-8 nor UTF-16; save it as UTF-8");
  }
  const std::unique_ptr<TokenizerTrainer> trainer = TokenizerTrainer::characters();
  trainer->add(text);
  return trainer->finish();
}

Dataset tokens_of(std::string_view text, const Tokenizer& tokenizer) {
  std::vector<int32_t> ids;
  try {
    ids = tokenizer.encode(text);
  } catch (const ArgumentError& error) {
    fail<ArgumentError>("train", "the model to fine-tune cannot spell the text: {}", error.what());
  }
  if (ids.size() < least_text_tokens) {
    fail<ArgumentError>("train", "the text is too short: it has {} tokens, and needs {}",
                        ids.size(), least_text_tokens);
  }
  return Dataset(TokenData(ids));
}

void check_in_memory(const TrainConfig& config, bool has_base) {
  if (config.out || config.data || config.val_data || config.from || config.tokenizer ||
      config.lora) {
    fail<ArgumentError>("train",
                        "out, data, val_data, from, tokenizer and lora need a TrainingRun");
  }
  if (has_base && (config.layers || config.heads || config.width || !config.model.empty())) {
    fail<ArgumentError>("train", "the model to fine-tune fixes its layers, heads and width");
  }
  config.validate();
}

/// Fills in the config, and takes from `data` what is held out.
Dataset settle_config(TrainConfig& config, Dataset& data, const Device& device,
                      const Transformer* base) {
  check_in_memory(config, base != nullptr);
  const DeviceKind kind = device.info().kind;
  if (base != nullptr) config.from = base->architecture();
  const bool limits_held_out = !config.val_tokens;
  if (!config.preset) choose_watched_run(config, data.tokens(), kind, base);
  config = with_preset(config);
  if (base != nullptr) {
    choose_fine_tuning_sizes(config, data.tokens(), kind, base->context_length());
  }
  if (limits_held_out) config.val_tokens = held_out_batches * *config.batch * *config.context + 1;
  Dataset held_out = data.hold_out(*config.val_fraction, *config.val_tokens);
  check_length(data, held_out, *config.context);
  choose_schedule(config, data.tokens(), kind);
  choose_precision(config, device);
  config.validate();
  return held_out;
}

}  // namespace

class TextTraining::State {
  struct Pending {
    bool ready() const { return state->has_metrics() && (!val_loss || val_loss->ready()); }
    StepMetrics result() { return state->take_metrics(val_loss); }

    State* state;
    std::optional<Readback> val_loss;
  };

 public:
  State(const std::string& text, TrainConfig given, const Device& device, const Transformer* base,
        const Tokenizer* base_tokenizer)
      : config(std::move(given)),
        tokenizer(base != nullptr ? *base_tokenizer : characters_of(text)),
        queue(device, [this](int64_t step) { return start(step); }),
        data_(tokens_of(text, tokenizer)),
        held_out_(settle_config(config, data_, device, base)) {
    model = base != nullptr ? copy_model(*base) : new_model(config, tokenizer.vocab_size(), device);
    model->unfreeze();
    prepare_model(*model, config);
    optimizer_ = make_optimizer(*model, config);
    trainer_.emplace(*model, *optimizer_, trainer_options(config, 0));
    model->eval();
    queue.set_goal(*config.steps);
  }

  TrainConfig config;
  Tokenizer tokenizer;
  std::shared_ptr<Transformer> model;
  StepQueue<Pending> queue;

 private:
  Pending start(int64_t step) {
    model->train();
    trainer_->step(data_.batch({*config.batch, *config.context}, *config.seed, step - 1));
    Pending pending{this};
    if (step == *config.steps || (*config.eval_every > 0 && step % *config.eval_every == 0)) {
      pending.val_loss.emplace(held_out_.loss(*trainer_));
    }
    model->eval();
    return pending;
  }

  void collect(int64_t max_pending) {
    for (StepMetrics& row : trainer_->take_metrics(max_pending)) rows_.push_back(std::move(row));
  }

  bool has_metrics() {
    collect(INT64_MAX);
    return !rows_.empty();
  }

  StepMetrics take_metrics(std::optional<Readback>& val_loss) {
    collect(trainer_->steps() - queue.taken() - 1);
    StepMetrics row = std::move(rows_.front());
    rows_.pop_front();
    if (val_loss) row.val_loss = val_loss->result().item();
    // Under mixed precision a skipped step only lowers the loss scale.
    if (!std::isfinite(row.loss + row.val_loss.value_or(0)) ||
        (row.skipped && !optimizer_->is_mixed_precision())) {
      fail<DivergenceError>(
          "train", "the loss has diverged at step {}; start again with a learning rate below {}",
          row.step, *config.lr);
    }
    return row;
  }

  Dataset data_, held_out_;
  std::unique_ptr<optim::Optimizer> optimizer_;
  std::optional<Trainer> trainer_;
  std::deque<StepMetrics> rows_;  // finished, and not yet taken
};

std::string TextTraining::decode(std::string bytes) {
  if (bytes.size() > max_text_bytes) {
    fail<FormatError>("train", "the text is larger than the limit of {}",
                      format_bytes(max_text_bytes));
  }
  std::string text = decode_text(std::move(bytes));
  if (text.find('\0') != std::string::npos) {
    fail<FormatError>("train", "this is not text: it holds NUL bytes");
  }
  return text;
}

TextTraining::TextTraining(std::string text, const TrainConfig& config, const Device& device)
    : state_(std::make_unique<State>(decode(std::move(text)), config, device, nullptr, nullptr)) {}
TextTraining::TextTraining(std::string text, const TrainConfig& config, const Transformer& base,
                           const Tokenizer& tokenizer)
    : state_(std::make_unique<State>(decode(std::move(text)), config, base.device(), &base,
                                     &tokenizer)) {}
TextTraining::TextTraining(TextTraining&&) noexcept = default;
TextTraining& TextTraining::operator=(TextTraining&&) noexcept = default;
TextTraining::~TextTraining() = default;

bool TextTraining::done() const { return state_->queue.done(); }
bool TextTraining::poll() { return state_->queue.poll(); }
StepMetrics TextTraining::step() { return state_->queue.take(); }
void TextTraining::pause() { state_->queue.pause(); }

void TextTraining::run_for(std::optional<int64_t> steps) {
  if (steps && *steps < 0) fail<ArgumentError>("train", "steps is negative: {}", *steps);
  const int64_t taken = state_->queue.taken(), left = *config().steps - taken;
  state_->queue.set_goal(taken + std::min(steps.value_or(left), left));
}

const TrainConfig& TextTraining::config() const { return state_->config; }
const std::shared_ptr<Transformer>& TextTraining::model() const { return state_->model; }
const Tokenizer& TextTraining::tokenizer() const { return state_->tokenizer; }

}  // namespace weft
