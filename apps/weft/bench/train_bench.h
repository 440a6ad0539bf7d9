#pragma once

#include <cstdint>

#include "io/json.h"
#include "weft/device.h"
#include "weft/trace.h"
#include "weft/train/config.h"

namespace weft::cli {

struct TrainBenchOptions {
  int repeats = 5;
  uint64_t max_memory = 0;
  GpuTrace* trace = nullptr;  ///< gets one more step
};

/// Times the trainer's whole step on a new model and random tokens. The preset defaults to gpt2,
/// and the batch to 8.
Json bench_training(TrainConfig config, const Device& device, const TrainBenchOptions& bench);

/// The same for each architecture in a list with commas, with its share of the first one's speed.
/// Each gets those of the model's settings that it has.
Json bench_architectures(TrainConfig config, const Device& device, const TrainBenchOptions& bench);

void print_training_report(const Json& report);
void print_architectures_report(const Json& report);

}  // namespace weft::cli
