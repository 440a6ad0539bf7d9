#include "model_bench.h"

#include <algorithm>

#include "../output.h"
#include "core/fail.h"
#include "timing.h"
#include "weft/autograd.h"
#include "weft/generate/batch.h"
#include "weft/generate/generator.h"
#include "weft/generate/score.h"
#include "weft/models/gpt2.h"
#include "weft/ops/layout.h"

namespace weft::cli {
namespace {

constexpr int64_t memory_samples = 10;

GenerationConfig exactly(int64_t tokens) {
  return {.max_tokens = tokens, .end_ids = std::vector<int32_t>()};
}

Json time_tokens(std::string_view test, const Device& device, int64_t tokens,
                 const ModelBenchOptions& options, const std::function<void()>& work,
                 const std::function<void()>& prepare = {}) {
  const Timing timing = measure(work, options.repeats, warm_up_seconds, prepare);
  if (prepare && !device.is_cpu()) prepare();
  const uint64_t before = device.counters().dispatches;
  if (options.trace != nullptr) {
    options.trace->record(test, work);
  } else if (!device.is_cpu()) {
    work();
  }
  const auto count = static_cast<double>(tokens);
  return Json::object({{"tokens", tokens},
                       {"seconds", timing.median},
                       {"tokens_per_second", count / timing.median},
                       {"slowest", count / timing.slowest},
                       {"fastest", count / timing.fastest},
                       {"dispatches", device.counters().dispatches - before}});
}

Json time_prefill(const Transformer& model, int64_t tokens, const ModelBenchOptions& options) {
  const std::vector<int32_t> ids = scattered_ids(model, tokens);
  return time_tokens("prefill", model.device(), tokens, options,
                     [&] { last_logits(model, ids, tokens).to_vector(); });
}

Json time_decode(const Transformer& model, int64_t tokens, const ModelBenchOptions& options) {
  GenerationConfig config = exactly(tokens);
  config.context = tokens;
  return time_tokens("decode", model.device(), tokens, options,
                     [&] { generate(model, {0}, config); });
}

// The clock starts when the prompt's own token arrives, with the next few steps only just begun.
Json time_decode_at(const Transformer& model, int64_t depth, int64_t tokens,
                    const ModelBenchOptions& options) {
  GenerationConfig config = exactly(tokens + 1);
  config.context = depth + tokens;
  std::optional<TextGenerator> generator;
  const auto decode = [&] {
    while (!generator->done()) generator->step();
  };
  return time_tokens("decode", model.device(), tokens, options, decode, [&] {
    generator.emplace(model, scattered_ids(model, depth), config);
    generator->step();
  });
}

// From the first prompt, of one token, to the last new token.
Json time_requests(const Transformer& model, int64_t requests, int64_t tokens,
                   const ModelBenchOptions& options) {
  tokens = std::min(tokens, model.context_length() - 1);
  const int64_t room = KvPool::pages_for(tokens + 1) * KvPool::page_size;
  BatchGenerator batch(
      model, {.context = tokens + 1, .max_running = requests, .cache_tokens = requests * room});
  const auto time_at_once = [&](int64_t count) {
    return time_tokens(message("{} at once", count), model.device(), count * tokens, options, [&] {
      for (int64_t i = 0; i < count; ++i) {
        batch.submit({{static_cast<int32_t>(i % model.vocab_size())}, exactly(tokens)});
      }
      while (!batch.done()) {
        for (const BatchEvent& event : batch.step()) {
          if (event.error) std::rethrow_exception(event.error);
        }
      }
    });
  };
  const Json one = time_at_once(1), all = time_at_once(requests);
  const double ratio =
      all["tokens_per_second"].as<double>() / one["tokens_per_second"].as<double>();
  return Json::object({{"count", requests}, {"one", one}, {"all", all}, {"ratio", ratio}});
}

Json memory_use(const Transformer& model, int64_t tokens) {
  const uint64_t peak = model.device().counters().peak_bytes_reserved;
  uint64_t weights = 0;
  for (const Tensor& weight : model.parameters()) {
    weights += byte_size(weight.dtype(), weight.numel());
  }
  const std::optional<KvLayout> layout = model.cache_layout();
  const uint64_t cache = layout && tokens > 0 ? KvCache(*layout, tokens, Device::cpu()).bytes() : 0;
  return Json::object({{"weight_bytes", weights}, {"cache_bytes", cache}, {"peak_bytes", peak}});
}

Json long_run(const Transformer& model, int64_t tokens) {
  // One more than is taken, since a finished generator frees its memory.
  TextGenerator generator(model, {0}, exactly(tokens + 1));
  Json samples = Json::array();
  const int64_t interval = (tokens + memory_samples - 1) / memory_samples;
  for (int64_t done = 1; done <= tokens; ++done) {
    generator.step();
    if (done % interval != 0 && done != tokens) continue;
    const DeviceCounters now = model.device().counters();
    samples.push_back(Json::object({{"tokens", done},
                                    {"bytes_in_use", now.bytes_in_use},
                                    {"bytes_reserved", now.bytes_reserved}}));
    print_status(message("long run: {} of {} tokens", done, tokens));
  }
  return samples;
}

std::string bytes_text(const Json& bytes) { return format_bytes(bytes.as<uint64_t>()); }

}  // namespace

std::unique_ptr<Transformer> random_gpt2(const Device& device, DType dtype) {
  auto model = std::make_unique<Gpt2>(Gpt2Config{});
  model->freeze();
  model->eval();
  for (const Tensor& weight : model->parameters()) {
    if (weight.rank() == 2 && dtype != weight.dtype()) set_data(weight, cast(weight, dtype));
  }
  model->to(device);
  // The f32 values were only a step on the way, which a loaded model does not take.
  device.release_cached_memory();
  device.reset_peak_memory();
  return model;
}

std::vector<int32_t> scattered_ids(const Transformer& model, int64_t tokens) {
  std::vector<int32_t> ids(tokens);
  for (int64_t i = 0; i < tokens; ++i) ids[i] = static_cast<int32_t>(i * 7919 % model.vocab_size());
  return ids;
}

Json bench_model(const Transformer& model, const ModelBenchOptions& options) {
  const int64_t prefill = std::min(options.prefill_tokens, model.context_length());
  const int64_t decode = std::min(options.decode_tokens, model.context_length());
  if (options.depth > model.context_length() - decode) {
    fail<ArgumentError>("bench", "a depth of {} and {} more tokens are over the context of {}",
                        options.depth, decode, model.context_length());
  }
  Json report = Json::object({{"device", model.device().describe()},
                              {"architecture", model.architecture()},
                              {"parameters", model.parameter_count()},
                              {"dtype", to_string(model.parameters().front().dtype())},
                              {"repeats", options.repeats}});
  if (prefill > 0) report.set("prefill", time_prefill(model, prefill, options));
  if (decode > 0 && options.depth > 0) {
    report.set("depth", options.depth);
    report.set("decode", time_decode_at(model, options.depth, decode, options));
  } else if (decode > 0) {
    report.set("decode", time_decode(model, decode, options));
  }
  report.set("memory", memory_use(model, std::max(prefill, options.depth + decode)));
  if (options.requests > 0) {
    report.set("requests", time_requests(model, options.requests, decode, options));
  }
  if (options.long_run_tokens > 0) report.set("long_run", long_run(model, options.long_run_tokens));
  return report;
}

void print_model_report(const Json& report) {
  print(message("{}, {} parameters, {}; medians of {} runs\n\n", report["architecture"].as_string(),
                with_commas(report["parameters"].as<int64_t>()), report["dtype"].as_string(),
                report["repeats"].as<int>()));
  std::vector<std::vector<std::string>> rows = {
      {"test", "tokens", "ms", "tokens/s", "slowest", "fastest", "dispatches"}};
  const Json requests = report["requests"];
  const std::string many = message("{} requests", requests["count"].dump());
  const Json::Member tests[] = {{"prefill", report["prefill"]},
                                {"decode", report["decode"]},
                                {"1 request", requests["one"]},
                                {many, requests["all"]}};
  for (const Json::Member& member : tests) {
    const Json& row = member.second;
    if (row.is_null()) continue;
    const auto rate = [&](const char* key) { return message("{:.1f}", row[key].as<double>()); };
    rows.push_back({member.first, row["tokens"].dump(),
                    message("{:.2f}", 1e3 * row["seconds"].as<double>()), rate("tokens_per_second"),
                    rate("slowest"), rate("fastest"), row["dispatches"].dump()});
  }
  print_table(rows, "lrrrrrr");
  if (!requests.is_null()) {
    print(message("\n{} at once give {:.2f} times the tokens/s of one\n", many,
                  requests["ratio"].as<double>()));
  }

  const Json memory = report["memory"];
  const double needed = memory["weight_bytes"].as<double>() + memory["cache_bytes"].as<double>();
  print(message("\nbuffers peaked at {}: {:.2f} times the weights ({}) plus the KV cache ({})\n",
                bytes_text(memory["peak_bytes"]), memory["peak_bytes"].as<double>() / needed,
                bytes_text(memory["weight_bytes"]), bytes_text(memory["cache_bytes"])));

  const Json samples = report["long_run"];
  if (samples.is_null()) return;
  rows = {{"after tokens", "in use", "all buffers"}};
  for (const Json& sample : samples.items()) {
    rows.push_back({with_commas(sample["tokens"].as<int64_t>()), bytes_text(sample["bytes_in_use"]),
                    bytes_text(sample["bytes_reserved"])});
  }
  print("\n");
  print_table(rows, "rrr");
}

}  // namespace weft::cli
