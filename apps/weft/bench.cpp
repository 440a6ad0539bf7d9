#include "bench/kernel_bench.h"
#include "bench/model_bench.h"
#include "bench/regression.h"
#include "bench/train_bench.h"
#include "bench/workload_flags.h"
#include "command.h"
#include "core/fail.h"
#include "io/atomic_file.h"
#include "output.h"

namespace weft::cli {
namespace {

class Bench final : public Command {
  void declare(Flags& flags) override {
    workload_.declare(flags, "Time");
    flags.option("--prefill", options_.prefill_tokens, "Tokens to prefill (default: 512)")
        .at_least(0);
    flags.option("--decode", options_.decode_tokens, "Tokens to decode (default: 128)").at_least(0);
    flags.option("--depth", options_.depth, "Decode after N tokens in the cache (default: 0)")
        .at_least(0);
    flags.option("--requests", options_.requests, "Also decode N requests at once, beside one")
        .at_least(1)
        .at_most(1024);
    flags.option("--long-run", options_.long_run_tokens, "Then watch memory over N new tokens")
        .at_least(1)
        .at_most(INT32_MAX);
    flags.option("--repeats", options_.repeats, "Timed runs of each test (default: 5)")
        .at_least(1)
        .at_most(10000);
    flags.option("--plot", plot_, "With --kernels: draw the results").value_name("F.svg");
    flags.option("--compare", old_file_, "Fail if slower than this output of --json")
        .value_name("OLD.json");
    flags.option("--trace", trace_file_, "Save one more run of each test as a Chrome trace")
        .value_name("F.json");
  }

  void run(const Context& context) override {
    check_flags();
    const Json old_report = old_file_ ? read_old_report(*old_file_) : Json();
    Json report = workload_.train     ? run_training(context)
                  : workload_.kernels ? run_kernels(context)
                                      : run_model(context);
    const Json comparison = old_file_ ? compare_reports(old_report, report) : Json();
    if (context.json) {
      print_json(old_file_ ? report.set("comparison", comparison) : report);
    } else if (old_file_) {
      print_comparison(comparison);
    }
    if (trace_) trace_->save(*trace_file_);
    if (old_file_) check_no_regression(comparison);
  }

  void check_flags() {
    workload_.check("bench");
    if ((workload_.kernels || workload_.train) &&
        (options_.long_run_tokens > 0 || options_.requests > 0)) {
      fail<ArgumentError>("bench", "--requests and --long-run do not go with --kernels or --train");
    }
    if (options_.requests > 0 && options_.decode_tokens == 0) {
      fail<ArgumentError>("bench", "--requests needs tokens to --decode");
    }
    if (!workload_.kernels && plot_) fail<ArgumentError>("bench", "--plot needs --kernels");
    if (workload_.kernels && trace_file_) {
      fail<ArgumentError>("bench", "--trace does not go with --kernels");
    }
    if (old_file_ && options_.repeats < least_repeats_to_compare) {
      fail<ArgumentError>("bench", "--compare needs at least {} repeats to measure the noise",
                          least_repeats_to_compare);
    }
  }

  /// Null without --trace.
  GpuTrace* start_trace(const Device& device) {
    return trace_file_ ? &trace_.emplace(device) : nullptr;
  }

  Json run_training(const Context& context) {
    const bool compares = workload_.training.arch.value_or("").find(',') != std::string::npos;
    const Device device = context.open_device();
    Json report = (compares ? bench_architectures : bench_training)(
        workload_.training, device,
        {options_.repeats, context.max_memory.bytes, start_trace(device)});
    if (!context.json) (compares ? print_architectures_report : print_training_report)(report);
    return report;
  }

  Json run_model(const Context& context) {
    const auto model = workload_.load_model(context);
    options_.trace = start_trace(model->device());
    Json report = bench_model(*model, options_);
    if (!context.json) print_model_report(report);
    return report;
  }

  Json run_kernels(const Context& context) const {
    const KernelReport report = bench_kernels(context.open_device(), workload_.filter,
                                              options_.repeats, context.max_memory.bytes);
    if (!context.json) print_kernel_report(report);
    if (plot_) write_file_atomically(*plot_, to_svg(report));
    return to_json(report).set("repeats", options_.repeats);
  }

  WorkloadFlags workload_;
  ModelBenchOptions options_;
  std::optional<std::string> plot_, old_file_, trace_file_;
  std::optional<GpuTrace> trace_;
};

const Registration<Bench> bench_command("bench", "Time a model, training, or the kernels");

}  // namespace
}  // namespace weft::cli
