// A training loop for small networks whose data fits in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "weft/nn/losses.h"
#include "weft/nn/sequential.h"
#include "weft/optim/optimizer.h"

namespace weft {

/// A module and the way to call it. It refers to the module, and a layer converts to it.
struct Network {
  template <nn::Layer L>
  Network(L& layer) : Network(layer, [&layer](const Tensor& x) -> Tensor { return layer(x); }) {}
  Network(nn::Module& root, UnaryFunction call) : module(&root), forward(std::move(call)) {}

  nn::Module* module;
  UnaryFunction forward;
};

/// One example for each entry of the first axis, on any device. Integers reach the network and the
/// loss as i32.
struct Examples {
  Tensor inputs, targets;
};

/// How outputs are compared with targets.
enum class Accuracy {
  /// `classes` where the shapes fit it, `probabilities` under BCELoss, `logits` under
  /// BCEWithLogitsLoss, and otherwise `none`.
  automatic,
  none,
  classes,        ///< argmax of outputs (…, C) against integers (…), ignoring negative ones
  probabilities,  ///< outputs above 0.5 against targets above 0.5
  logits,         ///< outputs above 0 against targets above 0.5
};

struct FitMetrics {
  double loss = 0;                 ///< the mean of the batches' losses, weighted by their sizes
  std::optional<double> accuracy;  ///< from 0 to 1
};

struct FitEpoch {
  int64_t number = 0;                    ///< from 1
  FitMetrics training;                   ///< gathered while the weights changed
  std::optional<FitMetrics> validation;  ///< at the epoch's end, in eval mode
  double learning_rate = 0;              ///< of its last step
  double seconds = 0;
};

/// One line, such as "epoch 2: loss 0.1042, accuracy 96.81% (1.3 s)".
std::string to_string(const FitEpoch& epoch);

enum class FitEnd {
  completed,
  stopped,   ///< by a callback
  diverged,  ///< the last epoch's training loss was not finite
};

struct FitHistory {
  std::vector<FitEpoch> epochs;
  FitEnd end = FitEnd::completed;
};

enum class FitAction { proceed, stop };
/// Called after each epoch, which is the last of `history.epochs`.
using FitCallback = std::function<FitAction(const FitHistory& history)>;

/// Stops after `patience` epochs in a row that fail to beat the best loss by more than `margin`.
/// It watches the validation loss if there is one, else the training loss.
FitCallback stop_early(int64_t patience, double margin = 0);

struct FitOptions {
  int64_t epochs = 1;
  int64_t batch_size = 32;
  bool shuffle = true;     ///< anew for each epoch
  uint64_t seed = 0;       ///< of the shuffles; the same on every device and system
  bool drop_last = false;  ///< leaves out an epoch's last batch if it is short
  /// The share of the examples, taken from their end, that is held out.
  double validation_split = 0;
  std::optional<Examples> validation;  ///< in place of a split
  Accuracy accuracy = Accuracy::automatic;
  std::vector<FitCallback> callbacks;
};

/// Takes one optimizer step for each batch, and leaves every module in the mode that it had. The
/// loss gives one element. On a GPU the step is captured, so the network must repeat its ops.
FitHistory fit(const Network& network, optim::Optimizer& optimizer, const nn::Loss& loss,
               const Examples& examples, const FitOptions& options = {});

struct MeasureOptions {
  int64_t batch_size = 256;
  Accuracy accuracy = Accuracy::automatic;
};

// These two run in eval mode, without gradients, on the device of the network's parameters.
FitMetrics measure(const Network& network, const nn::Loss& loss, const Examples& examples,
                   const MeasureOptions& options = {});
Tensor predict(const Network& network, const Tensor& inputs, int64_t batch_size = 256);

}  // namespace weft
