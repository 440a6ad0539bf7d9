#pragma once

#include <cstdint>

#include "io/json.h"
#include "weft/device.h"
#include "weft/train/config.h"

namespace weft::cli {

/// Times the trainer's whole step on a new model and random tokens. The preset defaults to gpt2,
/// and the batch to 8.
Json bench_training(TrainConfig config, const Device& device, int repeats, uint64_t max_memory);

void print_training_report(const Json& report);

}  // namespace weft::cli
