#include "command.h"
#include "core/fail.h"
#include "output.h"
#include "weft/io/model_summary.h"

namespace weft::cli {
namespace {

Json to_json(const ModelSummary& summary) {
  Json tensors = Json::array();
  for (const auto& [name, dtype, shape] : summary.tensors) {
    tensors.push_back(Json::object({{"name", name},
                                    {"dtype", to_string(dtype)},
                                    {"shape", std::vector(shape.begin(), shape.end())}}));
  }
  return Json::object(
      {{"architecture", summary.architecture.empty() ? Json() : Json(summary.architecture)},
       {"parameters", summary.parameters},
       {"dtype", to_string(summary.dtype)},
       {"bytes", summary.bytes},
       {"tensors", tensors}});
}

void print_summary(const ModelSummary& summary) {
  std::vector<std::vector<std::string>> rows = {{"TENSOR", "DTYPE", "SHAPE", "ELEMENTS"}};
  for (const auto& [name, dtype, shape] : summary.tensors) {
    rows.push_back(
        {name, std::string(to_string(dtype)), to_string(shape), with_commas(shape.numel())});
  }
  print_table(rows, "lllr");
  print("\n");
  print_table(
      {{"architecture", summary.architecture.empty() ? "unknown" : summary.architecture},
       {"parameters", message("{} ({})", with_commas(summary.parameters), summary.dtype)},
       {"tensors", message("{} ({})", summary.tensors.size(), format_bytes(summary.bytes))}},
      "ll");
}

class Inspect final : public Command {
  void declare(Flags& flags) override { flags.model(model_); }

  void run(const Context& context) override {
    const ModelSummary summary = summarize_model(*open_model(model_, ModelParts::weights));
    context.json ? print_json(to_json(summary)) : print_summary(summary);
  }

  std::string model_;
};

const Registration<Inspect> registration("inspect",
                                         "Show a model's architecture, size and tensors");

}  // namespace
}  // namespace weft::cli
