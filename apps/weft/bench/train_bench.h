#pragma once

#include <cstdint>

#include "io/json.h"
#include "weft/device.h"
#include "weft/train/config.h"

namespace weft::cli {

/// Times the trainer's whole step on a new model and random tokens. The preset defaults to gpt2,
/// and the batch to 8.
Json bench_training(TrainConfig config, const Device& device, int repeats, uint64_t max_memory);

/// The same for each architecture in a list with commas, with its share of the first one's speed.
/// Each gets those of the model's settings that it has.
Json bench_architectures(TrainConfig config, const Device& device, int repeats,
                         uint64_t max_memory);

void print_training_report(const Json& report);
void print_architectures_report(const Json& report);

}  // namespace weft::cli
