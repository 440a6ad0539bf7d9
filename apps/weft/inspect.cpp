#include <algorithm>

#include "command.h"
#include "core/fail.h"
#include "output.h"
#include "weft/io/model_summary.h"

namespace weft::cli {
namespace {

/// Sorts as the name does, but with "h.2" before "h.10".
std::string natural_key(const TensorSummary& tensor) {
  const std::string& name = tensor.name;
  std::string key;
  for (size_t at = 0; at < name.size();) {
    const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    key += digits == 0 ? name.substr(at, 1) : message("{:0>20}", name.substr(at, digits));
    at += std::max<size_t>(digits, 1);
  }
  return key;
}

/// An array, which may be a whole vocabulary, is shown by its length.
Json to_json(const GgufValue& value) {
  using Type = GgufValue::Type;
  switch (value.type()) {
    case Type::array:
      return Json::object({{"items", value.size()}});
    case Type::string:
      return value.as_string();
    case Type::boolean:
      return value.as<bool>();
    case Type::f32:
      return value.as<float>();
    case Type::f64:
      return value.as<double>();
    case Type::u64:
      return value.as<uint64_t>();
    default:
      return value.as<int64_t>();
  }
}

Json to_json(const ModelSummary& summary) {
  Json metadata = Json::object();
  for (const std::string& key : summary.metadata.keys()) {
    metadata.set(key, to_json(summary.metadata[key]));
  }
  Json tensors = Json::array();
  for (const auto& [name, dtype, shape] : summary.tensors) {
    tensors.push_back(Json::object(
        {{"name", name}, {"dtype", dtype}, {"shape", std::vector(shape.begin(), shape.end())}}));
  }
  return Json::object(
      {{"architecture", summary.architecture.empty() ? Json() : Json(summary.architecture)},
       {"parameters", summary.parameters},
       {"dtype", summary.dtype},
       {"bytes", summary.bytes},
       {"metadata", metadata},
       {"tensors", tensors}});
}

void print_metadata(const GgufMetadata& metadata) {
  constexpr size_t longest_shown = 80;
  std::vector<std::vector<std::string>> rows = {{"KEY", "VALUE"}};
  for (const std::string& key : metadata.keys()) {
    const GgufValue value = metadata[key];
    const bool is_long = value.is_string() && value.as_string().size() > longest_shown;
    rows.push_back({key, value.is_array() ? message("{} items", with_commas(value.size()))
                         : is_long
                             ? message("{} bytes of text", with_commas(value.as_string().size()))
                             : to_json(value).dump()});
  }
  print_table(rows, "ll");
  print("\n");
}

void print_summary(const ModelSummary& summary) {
  if (!summary.metadata.keys().empty()) print_metadata(summary.metadata);
  std::vector<std::vector<std::string>> rows = {{"TENSOR", "DTYPE", "SHAPE", "ELEMENTS"}};
  for (const auto& [name, dtype, shape] : summary.tensors) {
    rows.push_back({name, dtype, to_string(shape), with_commas(shape.numel())});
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
    std::multimap<std::string, TensorSummary> sorted;
    for (const TensorSummary& tensor : summary.tensors) sorted.emplace(natural_key(tensor), tensor);
    summary.tensors.clear();
    for (const auto& [key, tensor] : sorted) summary.tensors.push_back(tensor);
    context.json ? print_json(to_json(summary)) : print_summary(summary);
  }

  std::string model_;
};

const Registration<Inspect> inspect_command("inspect",
                                            "Show a model's architecture, size and tensors");

}  // namespace
}  // namespace weft::cli
