#include "weft/models/quantize.h"

#include <algorithm>

#include "core/fail.h"
#include "core/view.h"
#include "io/gguf/names.h"
#include "io/tensor_bytes.h"
#include "models/architectures.h"
#include "models/gguf/config.h"
#include "models/gguf/layout.h"
#include "models/peft_config.h"
#include "models/weights.h"
#include "weft/io/adapter_files.h"
#include "weft/models/adapter.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/quantize.h"
#include "weft/text/chat_template.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using gguf::Description;
using Part = StoredWeights::Part;

constexpr std::string_view in_quantize = "quantize";

struct Target {
  DType dtype;
  uint32_t file_type;  // "general.file_type"
  DType wider;         // for rows that do not divide into its blocks
};

constexpr Target targets[] = {{DType::f32, 0, DType::f32},    {DType::f16, 1, DType::f16},
                              {DType::bf16, 32, DType::bf16}, {DType::q8_0, 7, DType::f16},
                              {DType::q6_k, 18, DType::q8_0}, {DType::q5_0, 8, DType::f16},
                              {DType::q4_k, 14, DType::q5_0}, {DType::q4_0, 2, DType::f16}};

const Target& find_target(DType dtype) {
  const auto* const target = std::ranges::find(targets, dtype, &Target::dtype);
  if (target == std::end(targets))
    fail<UnsupportedError>(in_quantize, "Weft cannot write {}", dtype);
  return *target;
}

void check_destination(const ModelFiles& files, const fs::path& path) {
  if (!gguf::has_extension(path.string()) || gguf::PartName::parse(path.string())) {
    fail<ArgumentError>(in_quantize,
                        "the output must be named NAME.gguf, and not as a part of a split "
                        "model; '{}' is not",
                        path);
  }
  if (!files.contains(gguf_file)) return;
  if (std::error_code ignored; fs::equivalent(files.open(gguf_file)->name(), path, ignored)) {
    fail<ArgumentError>(in_quantize, "{} is the model's own file; choose another output", path);
  }
}

Description copy_description(const Gguf& file) {
  Description copy{file.metadata()};
  for (const std::string& key : file.metadata().keys()) {
    if (key.starts_with("split.") || key.starts_with("quantize.")) copy.metadata.set(key, {});
  }
  if (file.find(gguf::rope_divisors_tensor) != nullptr) {
    copy.rope_divisors = view::contiguous(file.read(gguf::rope_divisors_tensor), DType::f32);
  }
  return copy;
}

Description describe_output(const ModelFiles& files, const Transformer& model,
                            const fs::path& path) {
  if (files.contains(gguf_file)) {
    Description copy = copy_description(Gguf(files));
    const auto own = holds_adapter(files) ? ChatTemplate::find_source(files) : std::nullopt;
    if (own) copy.metadata.set("tokenizer.chat_template", *own);
    return copy;
  }
  std::optional<Tokenizer> tokenizer;
  if (Tokenizer::present_in(files)) tokenizer = Tokenizer::load(files);
  return gguf::describe_model(model, tokenizer ? &*tokenizer : nullptr, files.name(),
                              path.stem().string());
}

/// What each part becomes.
QuantizeResult plan_file(const std::vector<Part>& parts, const gguf::TensorLayout& layout,
                         const QuantizeOptions& options) {
  const bool is_tied = std::ranges::count(parts, "lm_head.weight", &Part::name) == 0;
  // With a 4-bit head GPT-2's perplexity triples.
  const bool is_narrow = byte_size(options.dtype, 256) < byte_size(DType::q6_k, 256);
  const DType head_dtype = options.head_dtype.value_or(is_narrow ? DType::q6_k : options.dtype);
  QuantizeResult plan;
  int64_t requantized = 0;
  for (const Part& part : parts) {
    const std::string name = layout.to_gguf(part.name).value();
    const bool is_head = name == (is_tied ? "token_embd.weight" : "output.weight");
    DType wanted = is_head ? head_dtype : options.dtype;
    if (part.shape.rank() < 2 || name == "position_embd.weight") wanted = DType::f32;
    DType dtype = wanted;
    while (part.shape[-1] % block_size(dtype) != 0) dtype = find_target(dtype).wider;

    const DType stored = part.info->dtype;
    plan.tensors.push_back({name, dtype, part.shape});
    plan.parameters += part.shape.numel();
    plan.input_bytes += byte_size(stored, part.shape.numel());
    if (dtype != wanted) ++plan.widened;
    if (is_quantized(stored) && is_quantized(dtype) && stored != dtype) ++requantized;
  }
  if (requantized > 0) {
    warn(
        "{} tensors are already quantized, so they are rounded twice; an f16 model gives a "
        "better file",
        requantized);
  }
  return plan;
}

/// A part's rows from `first` on, with the adapter's change to them.
Tensor merged(const Tensor& rows, const Part& part, int64_t first,
              const std::vector<AdaptedProjection>& adapter) {
  for (const auto& [projection, lora] : adapter) {
    if (!names_module(part.name, projection.name + ".weight")) continue;
    const Tensor change = matmul(view::narrow(lora.up, 0, first, rows.size(0)), lora.down);
    return view::contiguous(rows, DType::f32) +
           change * (lora.alpha / static_cast<double>(lora.rank()));
  }
  return rows;
}

Tensor convert(const Tensor& rows, const TensorInfo& target) {
  if (rows.dtype() == target.dtype) return rows;
  if (is_quantized(target.dtype)) {
    try {
      return quantize(rows, target.dtype);
    } catch (const ArgumentError& error) {
      fail<FormatError>(target.name, "{}", error.what());
    }
  }
  Tensor converted = view::contiguous(rows, target.dtype);
  if (target.dtype == DType::f16 && has_f16_infinity(converted)) {
    fail<FormatError>(target.name, "a value is outside f16's range; choose bf16 or f32");
  }
  return converted;
}

}  // namespace

QuantizeResult quantize_model(const ModelFiles& files, const fs::path& path,
                              const QuantizeOptions& options) {
  const uint32_t file_type = find_target(options.dtype).file_type;
  if (options.head_dtype) find_target(*options.head_dtype);
  check_destination(files, path);

  std::vector<Part> parts;
  const auto [config, generation_config, weights] = open_checkpoint(files, {});
  weights->rehearse(parts);
  const std::unique_ptr<Transformer> outline =
      load_stored_model(config, *weights, generation_config);
  std::erase_if(parts, [](const Part& part) { return part.name == gguf::rope_divisors_tensor; });

  if (holds_adapter(files)) load_adapter(*outline, files);
  const std::vector<AdaptedProjection> adapter = adapted_projections(*outline);

  auto [metadata, divisors] = describe_output(files, *outline, path);
  metadata.set("general.file_type", file_type).set("general.quantization_version", uint32_t{2});
  const gguf::TensorLayout layout(Json::parse(outline->config_json(), files.name()));
  QuantizeResult result = plan_file(parts, layout, options);
  if (divisors.defined()) {
    result.tensors.push_back(
        {std::string(gguf::rope_divisors_tensor), DType::f32, divisors.shape()});
  }

  GgufWriter writer(path, metadata, result.tensors);
  int64_t done = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const TensorInfo& target = result.tensors[i];
    const int64_t head_size = layout.paired_rows(target.name);
    for (const auto [first, count] : row_pieces(target.shape, head_size)) {
      const Tensor rows =
          merged(weights->rows_of(parts[i], first, count), parts[i], first, adapter);
      writer.write(convert(gguf::reorder_rows(rows, head_size, gguf::RowOrder::gguf), target));
      done += rows.numel();
      if (options.on_progress) options.on_progress(done, result.parameters);
    }
  }
  if (divisors.defined()) writer.write(divisors);
  result.file_bytes = writer.commit();
  return result;
}

}  // namespace weft
