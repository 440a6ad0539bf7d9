#include "weft/models/quantize.h"

#include <chrono>

#include "command.h"
#include "core/fail.h"
#include "io/platform.h"
#include "output.h"

namespace weft::cli {
namespace {

void print_result(const QuantizeResult& result, const std::string& path, DType dtype, bool json) {
  std::map<std::string_view, int64_t> counts;
  for (const TensorInfo& tensor : result.tensors) ++counts[to_string(tensor.dtype)];
  Json types = Json::object();
  std::vector<std::string> listed;
  for (const auto& [type, count] : counts) {
    types.set(type, count);
    listed.push_back(message("{} {}", count, type));
  }
  const double bits =
      8 * static_cast<double>(result.file_bytes) / static_cast<double>(result.parameters);
  if (result.widened > 0) {
    print_status(message("tensors whose rows do not divide into blocks took a wider type: {}",
                         result.widened));
  }
  if (json) {
    return print_json(Json::object({{"path", path},
                                    {"type", to_string(dtype)},
                                    {"parameters", result.parameters},
                                    {"input_bytes", result.input_bytes},
                                    {"output_bytes", result.file_bytes},
                                    {"bits_per_weight", bits},
                                    {"tensor_types", types}}));
  }
  print(message("{}: {} from {}, {:.2f} bits a weight; tensors: {}\n", path,
                format_bytes(result.file_bytes), format_bytes(result.input_bytes), bits,
                join(listed, ", ")));
}

class Quantize final : public Command {
  void declare(Flags& flags) override {
    const std::vector<std::string> types = {"f32",  "f16",  "bf16", "q8_0",
                                            "q6_k", "q5_0", "q4_k", "q4_0"};
    flags.model(model_);
    flags.option("--type", type_, "The type of the matrices")
        .choices(types)
        .value_name("TYPE")
        .required();
    flags
        .option("--head-type", head_type_,
                "The type of the head and a tied embedding (default: at least q6_k)")
        .choices(types)
        .value_name("TYPE");
    flags.option("--out", out_, "The file to write").value_name("F.gguf").required();
  }

  void run(const Context& context) override {
    const auto files = open_model(model_);
    QuantizeOptions options{.dtype = *parse_dtype(type_), .head_dtype = parse_dtype(head_type_)};
    using Clock = std::chrono::steady_clock;
    options.on_progress = [reported = Clock::now()](int64_t done, int64_t total) mutable {
      if (platform::interrupted()) fail<Error>("quantize", "interrupted; nothing was written");
      if (Clock::now() - reported < std::chrono::seconds(5)) return;
      print_status(message("{}% written", 100 * done / total));
      reported = Clock::now();
    };
    platform::catch_interrupts();
    print_result(quantize_model(*files, out_, options), out_, options.dtype, context.json);
  }

  std::string model_, type_, head_type_, out_;
};

const Registration<Quantize> quantize_command("quantize", "Write a model as a GGUF file");

}  // namespace
}  // namespace weft::cli
