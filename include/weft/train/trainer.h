#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/distributed.h"
#include "weft/models/transformer.h"
#include "weft/optim/optimizer.h"
#include "weft/train/data.h"

namespace weft {

struct TrainerOptions {
  BatchShape batch;   ///< of one update, over all ranks
  uint64_t seed = 0;  ///< dropout draws from it and the step's number
  /// The most rows in one pass. Default: as many as are estimated to fit in memory.
  std::optional<int64_t> micro_batch;
  uint64_t max_memory = 0;  ///< the device's cap, for that estimate; 0 if it has none
  /// The processes that share each batch. They all make the trainer, step and evaluate together.
  Communicator ranks;
};

/// What summing one update's gradients over the ranks cost this one.
struct Communication {
  double transfer_seconds = 0;  ///< in MPI, on a thread beside backward, with all ranks there
  double wait_seconds = 0;      ///< after backward, for the sums and for slower ranks
  double overlapped_share = 0;  ///< of the gradients: those summed before backward ended
};

struct StepMetrics {
  int64_t step = 0;  ///< counted from 1
  double loss = 0;   ///< the mean over the batch's counted tokens, before the update
  double learning_rate = 0;
  double gradient_norm = 0;        ///< before clipping
  bool skipped = false;            ///< the gradients were not finite, so nothing changed
  std::optional<double> val_loss;  ///< after the update, if a run evaluated then
  /// Transformer::metrics(), averaged as the loss is, and diagnostics() if a run evaluated.
  std::map<std::string, double> extra;
  Communication communication;
};

/// Trains a language model one batch at a time. On a GPU a step is captured once and replayed, and
/// the host does not wait for it, unless other ranks need its gradients.
class Trainer {
 public:
  /// Both must outlive the trainer. It goes on from the optimizer's step, in its precision.
  Trainer(Transformer& model, optim::Optimizer& optimizer, const TrainerOptions& options);
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  /// Starts one update. Micro-batches weigh as much as they have counted tokens. If one does not
  /// fit in memory, the step starts again with half the rows. Throws ShapeError or IndexError for a
  /// batch that does not suit the options or the model. A rank passes the rows of its shard().
  void step(const TokenBatch& batch);
  /// The metrics of the steps that have finished since the last call. Waits until at most
  /// `max_pending` steps are unfinished.
  std::vector<StepMetrics> take_metrics(int64_t max_pending = 0);

  /// Starts to compute the mean loss of every token but the first, in consecutive windows and
  /// without dropout. The result is a scalar on the model's device.
  Tensor evaluate(const TokenData& tokens);
  /// The same over the assistant's tokens, in rows as consecutive_batch() makes them.
  Tensor evaluate(std::span<const ChatExample> conversations);
  /// Calls `work` in eval mode and under NoGrad. If it runs out of memory, the captured step gives
  /// up its own, and `work` is called once more.
  void between_steps(const std::function<void()>& work);

  /// How many steps have been started, those before a resume included.
  int64_t steps() const;
  int64_t micro_batch() const;
  Shard shard() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
