#include "train/micro_batch.h"

#include <algorithm>

#include "weft/nn/lora.h"
#include "weft/ops/loss.h"

namespace weft::train {
namespace {

// WebGPU does not tell a device's memory. A discrete GPU refuses an allocation that it has no room
// for, so a guess that is too high is corrected. Memory shared with the host would swap instead.
constexpr double discrete_budget = 16 * 0x1p30;
constexpr double shared_budget = 2 * 0x1p30;
// For loose fits in the pool, and the gradients of one layer's activations.
constexpr double overhead = 1.2;

double pass_bytes(const Transformer& model, int64_t tokens, bool mixed) {
  // Backward needs about the input and the output of each matrix in the blocks.
  double values = 0, largest = 0;
  for (const nn::NamedTensor& parameter : model.named_parameters()) {
    const Tensor& weight = parameter.tensor;
    if (weight.rank() != 2 || nn::is_lora_parameter(parameter)) continue;
    largest = std::max(largest, static_cast<double>(weight.numel()));
    if (weight.size(0) != model.vocab_size()) values += weight.size(0) + weight.size(1);
  }
  if (const auto layout = model.cache_layout(); layout && model.checkpoints_activations()) {
    // One block's, and the input of each, which is a sixteenth of a block's values.
    values = values / static_cast<double>(layout->layers) + values / (mixed ? 8 : 16);
  }
  const int64_t logit_rows = std::min(tokens, LinearCrossEntropyOptions().chunk_rows);
  const double logits = static_cast<double>(logit_rows) * static_cast<double>(model.vocab_size());
  return (mixed ? 2 : 4) * (overhead * values * static_cast<double>(tokens) + logits) + 4 * largest;
}

double budget(const Device& device, uint64_t max_memory) {
  if (max_memory == 0) {
    return device.info().kind == DeviceKind::discrete_gpu ? discrete_budget : shared_budget;
  }
  return static_cast<double>(max_memory) - static_cast<double>(device.counters().bytes_in_use);
}

}  // namespace

int64_t rows_that_fit(const Transformer& model, const TrainerOptions& options, bool mixed) {
  const double available = budget(model.device(), options.max_memory);
  int64_t fits = 1;
  for (int64_t too_many = options.batch.rows + 1; too_many - fits > 1;) {
    const int64_t rows = (fits + too_many) / 2;
    (pass_bytes(model, rows * options.batch.context, mixed) <= available ? fits : too_many) = rows;
  }
  return fits;
}

int64_t even_part(int64_t rows, int64_t limit) {
  const int64_t parts = (rows - 1) / limit + 1;
  return (rows - 1) / parts + 1;
}

}  // namespace weft::train
