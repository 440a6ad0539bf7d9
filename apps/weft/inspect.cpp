#include "command.h"
#include "core/fail.h"
#include "output.h"
#include "weft/io/model_summary.h"

namespace weft::cli {
namespace {

/// Sorts as the name does, but with "h.2" before "h.10".
std::string natural_key(const TensorInfo& tensor) {
  const std::string& name = tensor.name;
  std::string key;
  for (size_t at = 0; at < name.size();) {
    const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    key += digits == 0 ? name.substr(at, 1) : message("{:0>20}", name.substr(at, digits));
    at += std::max<size_t>(digits, 1);
  }
  return key;
}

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
    ModelSummary summary = summarize_model(*open_model(model_, ModelParts::weights));
    std::multimap<std::string, TensorInfo> sorted;
    for (const TensorInfo& tensor : summary.tensors) sorted.emplace(natural_key(tensor), tensor);
    summary.tensors.clear();
    for (const auto& [key, tensor] : sorted) summary.tensors.push_back(tensor);
    context.json ? print_json(to_json(summary)) : print_summary(summary);
  }

  std::string model_;
};

const Registration<Inspect> registration("inspect",
                                         "Show a model's architecture, size and tensors");

}  // namespace
}  // namespace weft::cli
