#include "weft/train/trainer.h"

#include <algorithm>
#include <deque>

#include "core/fail.h"
#include "core/rounding.h"
#include "train/micro_batch.h"
#include "weft/autograd.h"
#include "weft/ops.h"
#include "weft/random.h"
#include "weft/replay.h"

namespace weft {
namespace {

constexpr std::string_view trainer = "trainer";

// The GPU would not trap on an id outside the table.
void check_ids(const TokenBatch& batch, int64_t vocab_size) {
  const auto [lowest, highest] = std::ranges::minmax(batch.ids);
  for (const int32_t id : {lowest, highest, std::max(0, std::ranges::max(batch.targets))}) {
    if (id < 0 || id >= vocab_size) {
      fail<IndexError>(trainer, "token id {} is outside the vocabulary of {}", id, vocab_size);
    }
  }
}

/// Memory that the passes must leave for the update, which cannot start again if it runs out.
int64_t update_reserve_bytes(const optim::Optimizer& optimizer, const Transformer& model) {
  int64_t largest = 0;
  for (const Tensor& weight : model.parameters()) {
    if (weight.rank() > 1 && weight.size(0) != model.vocab_size() && requires_grad(weight)) {
      largest = std::max(largest, weight.numel());
    }
  }
  // On the CPU the passes have freed everything by then.
  return optimizer.device().is_cpu() ? 0 : 6 * byte_size(DType::f32, largest) + (64 << 10);
}

/// The forward and backward pass of one micro-batch, over tensors that outlast its capture.
class Pass {
 public:
  Pass(const Transformer& model, optim::Optimizer& optimizer, const BatchShape& shape)
      : ids_(Tensor::empty({shape.rows, shape.context}, DType::i32, model.device())),
        targets_(Tensor::empty(ids_.shape(), DType::i32, model.device())),
        share_(Tensor::empty({}, DType::f32, model.device())),
        replay_(model.device(), [this, &model, &optimizer] { compute(model, optimizer); }) {}
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  void run(const TokenBatch& batch, float share) {
    ids_.write_bytes(std::as_bytes(std::span(batch.ids)));
    targets_.write_bytes(std::as_bytes(std::span(batch.targets)));
    share_.write_bytes(std::as_bytes(std::span(&share, 1)));
    replay_.run();
  }

  const std::vector<std::string>& metric_names() const { return metric_names_; }
  /// The model's metrics times the share, until the next run. Undefined if it has none.
  const Tensor& metrics() const { return metrics_; }

 private:
  void compute(const Transformer& model, optim::Optimizer& optimizer) {
    const GradMode recording(true);
    const MixedPrecision precision(optimizer.is_mixed_precision());
    const Tensor loss = model.loss(ids_, targets_);
    std::vector<Tensor> values;
    metric_names_.clear();
    for (const auto& [name, value] : model.metrics()) {
      metric_names_.push_back(name);
      values.push_back(mean(cast(detach(value), DType::f32)));
    }
    if (!values.empty()) metrics_ = stack(values) * share_;
    optimizer.backward(loss, share_);
  }

  Tensor ids_, targets_, share_, metrics_;
  std::vector<std::string> metric_names_;
  Replay replay_;
};

struct PendingStep {
  bool ready() const { return report.ready() && (!extra || extra->ready()); }

  StepMetrics result() {
    const optim::StepReport values = report.result();
    StepMetrics metrics{.step = step,
                        .loss = values.loss,
                        .learning_rate = values.learning_rate,
                        .gradient_norm = values.gradient_norm,
                        .skipped = values.skipped};
    if (extra) {
      const std::vector<float> numbers = extra->result().to_vector();
      for (size_t i = 0; i < numbers.size(); ++i) metrics.extra[extra_names[i]] = numbers[i];
    }
    return metrics;
  }

  int64_t step;
  optim::PendingReport report;
  std::optional<Readback> extra;
  std::vector<std::string> extra_names;
};

}  // namespace

class Trainer::State {
 public:
  State(Transformer& model, optim::Optimizer& optimizer, const TrainerOptions& options)
      : steps(optimizer.steps()),
        model_(model),
        optimizer_(optimizer),
        options_(options),
        dropout_(options.seed, model.device()) {
    const auto [rows, context] = options.batch;
    if (rows < 1 || options.micro_batch.value_or(1) < 1) {
      fail<ArgumentError>(trainer, "a batch and a micro-batch need at least one row");
    }
    if (context < 1 || context > model.context_length()) {
      fail<ArgumentError>(trainer, "the context must be from 1 to the model's {}, not {}",
                          model.context_length(), context);
    }
    const int64_t fitting = train::rows_that_fit(model, options, optimizer.is_mixed_precision());
    micro_batch = train::even_part(rows, options.micro_batch.value_or(fitting));
    model.train();
  }

  void step(const TokenBatch& batch) {
    const int64_t tokens = options_.batch.rows * options_.batch.context;
    if (batch.shape != options_.batch || std::ssize(batch.ids) != tokens ||
        std::ssize(batch.targets) != tokens) {
      fail<ShapeError>(trainer, "a batch must have {} rows of {} ids and targets",
                       options_.batch.rows, options_.batch.context);
    }
    check_ids(batch, model_.vocab_size());
    const Tensor extra = accumulate_within_memory(batch);
    if (!update_) update_.emplace(model_.device(), [this] { optimizer_.step(); });
    update_->run();
    pending.push_back({++steps, optimizer_.report(),
                       extra.defined() ? std::optional<Readback>(extra) : std::nullopt,
                       pass_->metric_names()});
  }

  using BatchAt = std::function<TokenBatch(const BatchShape& shape, int64_t first_row)>;

  /// Over `all_rows` rows that have `count` counted tokens.
  Tensor mean_loss(int64_t all_rows, int64_t count, const BatchAt& batch_at) const {
    const MixedPrecision precision(optimizer_.is_mixed_precision());
    const Device device = model_.device();
    const BatchShape shape{train::even_part(all_rows, micro_batch), context()};
    Tensor result = zeros({}, DType::f32, device);
    for (int64_t row = 0; row < all_rows; row += shape.rows) {
      const TokenBatch batch = batch_at(shape, row);
      check_ids(batch, model_.vocab_size());
      const Tensor loss =
          model_.loss(Tensor::from(batch.ids, {shape.rows, shape.context}, device),
                      Tensor::from(batch.targets, {shape.rows, shape.context}, device));
      result = result + loss * (static_cast<double>(batch.counted_tokens()) / count);
    }
    return result;
  }

  int64_t context() const { return options_.batch.context; }

  void between_steps(const std::function<void()>& work) {
    const NoGrad no_grad;
    const EvalMode eval_mode(model_);
    try {
      work();
    } catch (const OutOfMemoryError&) {
      if (!pass_) throw;
      release_captures();
      work();
    }
    // A captured step never takes from the pool, so what `work` left there would only lie idle.
    if (!model_.device().is_cpu()) model_.device().release_cached_memory();
  }

  int64_t steps;
  int64_t micro_batch = 0;
  std::deque<PendingStep> pending;

 private:
  class EvalMode {
   public:
    explicit EvalMode(nn::Module& module) : module_(module) { module.eval(); }
    EvalMode(const EvalMode&) = delete;
    EvalMode& operator=(const EvalMode&) = delete;
    ~EvalMode() { module_.train(); }

   private:
    nn::Module& module_;
  };

  void release_captures() {
    pass_.reset();
    update_.reset();
    model_.device().release_cached_memory();
  }

  Tensor accumulate_within_memory(const TokenBatch& batch) {
    while (true) {
      try {
        return accumulate(batch);
      } catch (const OutOfMemoryError&) {
        release_captures();
        if (micro_batch == 1) throw;
        micro_batch = train::even_part(options_.batch.rows, (micro_batch + 1) / 2);
        warn("out of memory, so the micro-batch is now {}", micro_batch);
      }
    }
  }

  /// Leaves the batch's gradient with the optimizer, and returns the model's metrics, if any.
  Tensor accumulate(const TokenBatch& batch) {
    const int64_t reserved = update_ ? 0 : update_reserve_bytes(optimizer_, model_);
    const Tensor reserve = Tensor::empty({reserved}, DType::u8, model_.device());
    if (!pass_) pass_.emplace(model_, optimizer_, BatchShape{micro_batch, batch.shape.context});

    // Each step has a stream of its own, so there is no state to save. Stream 0 made the weights.
    Generator::State draw = Generator(options_.seed).state();
    draw.back() = static_cast<uint32_t>(steps + 1);
    dropout_.set_state(draw);
    const GeneratorScope drawing(dropout_);

    optimizer_.zero_grad();
    const auto total = static_cast<float>(std::max<int64_t>(1, batch.counted_tokens()));
    Tensor extra;
    for (int64_t row = 0; row < batch.shape.rows; row += micro_batch) {
      const TokenBatch part = batch.part(row, micro_batch);
      pass_->run(part, static_cast<float>(part.counted_tokens()) / total);
      if (const Tensor& metrics = pass_->metrics(); metrics.defined()) {
        extra = extra.defined() ? extra + metrics : clone(metrics);
      }
    }
    return extra;
  }

  Transformer& model_;
  optim::Optimizer& optimizer_;
  TrainerOptions options_;
  Generator dropout_;
  std::optional<Pass> pass_;
  std::optional<Replay> update_;
};

Trainer::Trainer(Transformer& model, optim::Optimizer& optimizer, const TrainerOptions& options)
    : state_(std::make_unique<State>(model, optimizer, options)) {}
Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

void Trainer::step(const TokenBatch& batch) { state_->step(batch); }

std::vector<StepMetrics> Trainer::take_metrics(int64_t max_pending) {
  std::deque<PendingStep>& pending = state_->pending;
  std::vector<StepMetrics> finished;
  while (!pending.empty() && (std::ssize(pending) > max_pending || pending.front().ready())) {
    finished.push_back(pending.front().result());
    pending.pop_front();
  }
  return finished;
}

Tensor Trainer::evaluate(const TokenData& tokens) {
  if (tokens.size() < 2) fail<ArgumentError>(trainer, "an evaluation needs at least 2 tokens");
  const int64_t count = tokens.size() - 1;
  const auto batch_at = [&](const BatchShape& shape, int64_t row) {
    return consecutive_batch(tokens, shape, row * shape.context);
  };
  Tensor loss;
  between_steps(
      [&] { loss = state_->mean_loss(ceil_div(count, state_->context()), count, batch_at); });
  return loss;
}

Tensor Trainer::evaluate(std::span<const ChatExample> conversations) {
  const auto batch_at = [&](const BatchShape& shape, int64_t row) {
    return consecutive_batch(conversations.subspan(row), shape);
  };
  int64_t count = 0;
  for (int64_t row = 0; row < std::ssize(conversations); ++row) {
    count += batch_at({1, state_->context()}, row).counted_tokens();
  }
  if (count == 0) fail<ArgumentError>(trainer, "an evaluation needs a token of the assistant's");
  Tensor loss;
  between_steps([&] { loss = state_->mean_loss(std::ssize(conversations), count, batch_at); });
  return loss;
}

void Trainer::between_steps(const std::function<void()>& work) { state_->between_steps(work); }
int64_t Trainer::steps() const { return state_->steps; }
int64_t Trainer::micro_batch() const { return state_->micro_batch; }

}  // namespace weft
