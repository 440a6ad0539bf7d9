#include "weft/train/trainer.h"

#include <algorithm>
#include <deque>

#include "core/fail.h"
#include "core/rounding.h"
#include "ops/random.h"
#include "train/micro_batch.h"
#include "train/replicas.h"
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
  Pass(const Transformer& model, optim::Optimizer& optimizer, train::Replicas& replicas,
       const BatchShape& shape, bool is_whole_batch)
      : ids_(Tensor::empty({shape.rows, shape.context}, DType::i32, model.device())),
        targets_(Tensor::empty(ids_.shape(), DType::i32, model.device())),
        share_(Tensor::empty({}, DType::f32, model.device())),
        first_row_(is_whole_batch ? Tensor() : Tensor::empty({}, DType::u32, model.device())),
        replay_(model.device(), [this, &model, &optimizer, &replicas] {
          replicas.watch([&] { compute(model, optimizer); });
        }) {}
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  void run(const TokenBatch& batch, uint32_t first_row, float share) {
    ids_.write_bytes(std::as_bytes(std::span(batch.ids)));
    targets_.write_bytes(std::as_bytes(std::span(batch.targets)));
    share_.write_bytes(std::as_bytes(std::span(&share, 1)));
    if (first_row_.defined()) first_row_.write_bytes(std::as_bytes(std::span(&first_row, 1)));
    replay_.run();
    has_run_ = true;
  }

  bool has_run() const { return has_run_; }
  const std::vector<std::string>& metric_names() const { return metric_names_; }
  /// The model's metrics times the share, until the next run. Undefined if it has none.
  const Tensor& metrics() const { return metrics_; }

 private:
  void compute(const Transformer& model, optim::Optimizer& optimizer) {
    const GradMode recording(true);
    const MixedPrecision precision(optimizer.is_mixed_precision());
    std::optional<ops::PartOfBatch> part;
    if (first_row_.defined()) part.emplace(first_row_, ids_.size(0));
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

  Tensor ids_, targets_, share_, first_row_, metrics_;
  bool has_run_ = false;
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
                        .skipped = values.skipped,
                        .communication = communication};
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
  Communication communication;
};

}  // namespace

class Trainer::State {
 public:
  State(Transformer& model, optim::Optimizer& optimizer, const TrainerOptions& options)
      : steps(optimizer.steps()),
        shard{options.ranks.rank(), options.ranks.size()},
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
    replicas_ = train::join_replicas(optimizer, options);
    const int64_t fitting = train::rows_that_fit(model, options, optimizer.is_mixed_precision());
    // One size for all ranks, which a run records and resumes with.
    micro_batch = train::even_part(
        ceil_div(rows, shard.count),
        replicas_->all_reduce(options.micro_batch.value_or(fitting), Communicator::Op::min));
    model.train();
  }

  void step(const TokenBatch& batch) {
    const BatchShape shape{shard.rows(options_.batch.rows), context()};
    const int64_t tokens = shape.rows * shape.context;
    if (batch.shape != shape || std::ssize(batch.ids) != tokens ||
        std::ssize(batch.targets) != tokens) {
      fail<ShapeError>(trainer, "a batch must have {} rows of {} ids and targets", shape.rows,
                       shape.context);
    }
    check_ids(batch, model_.vocab_size());
    const int64_t counted = replicas_->all_reduce(batch.counted_tokens(), Communicator::Op::sum);
    Tensor extra;
    Communication communication;
    try {
      extra = accumulate_within_memory(batch, counted);
      communication = replicas_->finish(extra);
    } catch (...) {
      replicas_->abandon();
      throw;
    }
    if (!update_) update_.emplace(model_.device(), [this] { optimizer_.step(); });
    update_->run();
    pending.push_back({++steps, optimizer_.report(),
                       extra.defined() ? std::optional<Readback>(extra) : std::nullopt,
                       pass_->metric_names(), communication});
  }

  using BatchAt = std::function<TokenBatch(const BatchShape& shape, int64_t first_row)>;

  /// Over `all_rows` rows that have `count` counted tokens.
  Tensor mean_loss(int64_t all_rows, int64_t count, const BatchAt& batch_at) {
    Tensor loss;
    between_steps([&] { loss = share_of_loss(all_rows, count, batch_at); });
    return replicas_->sum(loss);
  }

  Tensor share_of_loss(int64_t all_rows, int64_t count, const BatchAt& batch_at) const {
    const MixedPrecision precision(optimizer_.is_mixed_precision());
    const Device device = model_.device();
    const int64_t first = shard.first_row(all_rows), end = first + shard.rows(all_rows);
    const BatchShape shape{train::even_part(ceil_div(all_rows, shard.count), micro_batch),
                           context()};
    Tensor result = zeros({}, DType::f32, device);
    for (int64_t row = first; row < end; row += shape.rows) {
      const TokenBatch batch =
          batch_at({std::min(shape.rows, end - row), shape.context}, row).part(0, shape.rows);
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
  Shard shard;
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

  Tensor accumulate_within_memory(const TokenBatch& batch, int64_t counted) {
    while (true) {
      try {
        return accumulate(batch, counted);
      } catch (const OutOfMemoryError&) {
        const bool can_start_again = replicas_->abandon();
        release_captures();
        if (micro_batch == 1 || !can_start_again) throw;
        micro_batch = train::even_part(batch.shape.rows, (micro_batch + 1) / 2);
        warn("out of memory, so the micro-batch is now {}", micro_batch);
      }
    }
  }

  /// Leaves the batch's gradient with the optimizer, and returns the model's metrics, if any.
  /// `counted` is the tokens that count on all ranks.
  Tensor accumulate(const TokenBatch& batch, int64_t counted) {
    replicas_->begin_pass(false);
    const int64_t reserved = update_ ? 0 : update_reserve_bytes(optimizer_, model_);
    const Tensor reserve = Tensor::empty({reserved}, DType::u8, model_.device());
    if (!pass_) {
      pass_.emplace(model_, optimizer_, *replicas_, BatchShape{micro_batch, context()},
                    micro_batch == options_.batch.rows);
    }

    // Each step has a stream of its own, so there is no state to save. Stream 0 made the weights.
    Generator::State draw = Generator(options_.seed).state();
    draw.back() = static_cast<uint32_t>(steps + 1);
    const GeneratorScope drawing(dropout_);

    optimizer_.zero_grad();
    const auto total = static_cast<float>(std::max<int64_t>(1, counted));
    Tensor extra;
    for (int64_t row = 0; row < batch.shape.rows; row += micro_batch) {
      const TokenBatch part = batch.part(row, micro_batch);
      dropout_.set_state(draw);
      // A first pass sends nothing early: it is being captured, and may yet run out of memory.
      replicas_->begin_pass(row + micro_batch >= batch.shape.rows && pass_->has_run());
      pass_->run(part, shard.first_row(options_.batch.rows) + row,
                 static_cast<float>(part.counted_tokens()) / total);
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
  std::unique_ptr<train::Replicas> replicas_;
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
  // Ranks must see a step's metrics at the same step, however fast their devices are.
  const bool is_alone = state_->shard.count == 1;
  while (!pending.empty() &&
         (std::ssize(pending) > max_pending || (is_alone && pending.front().ready()))) {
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
  return state_->mean_loss(ceil_div(count, state_->context()), count, batch_at);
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
  return state_->mean_loss(std::ssize(conversations), count, batch_at);
}

void Trainer::between_steps(const std::function<void()>& work) { state_->between_steps(work); }
int64_t Trainer::steps() const { return state_->steps; }
int64_t Trainer::micro_batch() const { return state_->micro_batch; }
Shard Trainer::shard() const { return state_->shard; }

}  // namespace weft
