#pragma once

#include "io/json.h"
#include "weft/models/transformer.h"
#include "weft/trace.h"

namespace weft::cli {

struct ModelBenchOptions {
  int64_t prefill_tokens = 512;  ///< these two are cut to the context; 0 leaves that part out
  int64_t decode_tokens = 128;
  int64_t depth = 0;  ///< tokens that are in the cache before decoding is timed
  int64_t long_run_tokens = 0;
  int64_t requests = 0;  ///< also decodes this many at once, and one, in a batch
  int repeats = 5;
  GpuTrace* trace = nullptr;  ///< gets one more run of each test
};

/// GPT-2 124M with seeded random weights.
std::unique_ptr<Transformer> random_gpt2(const Device& device, DType dtype);

/// A prompt that wanders over the vocabulary.
std::vector<int32_t> scattered_ids(const Transformer& model, int64_t tokens);

/// The report that --json prints.
Json bench_model(const Transformer& model, const ModelBenchOptions& options);
void print_model_report(const Json& report);

}  // namespace weft::cli
