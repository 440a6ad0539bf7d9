// From a filled-in config to the parts that train.
#pragma once

#include <memory>

#include "weft/train/config.h"
#include "weft/train/trainer.h"

namespace weft::train {

std::unique_ptr<Transformer> new_model(const TrainConfig& config, int64_t vocab_size,
                                       const Device& device);

/// The items of a list setting, each of which may hold several.
std::vector<std::string> split_at_commas(const std::optional<std::vector<std::string>>& list);

/// Applies the dropout, freezing and activation checkpointing to a new or loaded model.
void prepare_model(Transformer& model, const TrainConfig& config);

std::unique_ptr<optim::Optimizer> make_optimizer(const Transformer& model,
                                                 const TrainConfig& config);

TrainerOptions trainer_options(const TrainConfig& config, uint64_t max_memory,
                               const Communicator& ranks = {});

}  // namespace weft::train
