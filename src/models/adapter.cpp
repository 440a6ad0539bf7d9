#include "weft/models/adapter.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/fail.h"
#include "io/atomic_file.h"
#include "models/peft_config.h"
#include "weft/io/adapter_files.h"
#include "weft/io/safetensors.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/random.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr int64_t largest_new_rank = 4096;

std::string down_key(const std::string& module) {
  return message("base_model.model.{}.lora_A.weight", module);
}

std::string up_key(const std::string& module) {
  return message("base_model.model.{}.lora_B.weight", module);
}

std::string last_part(const std::string& module) { return module.substr(module.rfind('.') + 1); }

std::vector<NamedProjection> projections_of(const Transformer& model) {
  std::vector<NamedProjection> projections = model.projections();
  if (projections.empty()) fail<UnsupportedError>(model.architecture(), "it takes no adapters");
  return projections;
}

/// Leaves the adapter alone to train.
void attach(Transformer& model, const std::vector<AdaptedProjection>& adapter, double dropout) {
  std::map<nn::Linear*, std::vector<nn::LoraPart>> by_layer;
  for (const auto& [projection, part] : adapter) by_layer[projection.layer].push_back(part);
  for (const NamedProjection& projection : model.projections()) by_layer[projection.layer];
  model.freeze();
  for (const auto& [layer, parts] : by_layer) layer->adapt(parts, dropout);
}

void check_targets(const std::vector<std::string>& targets,
                   const std::vector<NamedProjection>& projections) {
  for (const std::string& target : targets) {
    const auto is_named = [&](const NamedProjection& p) { return names_module(target, p.name); };
    if (std::ranges::any_of(projections, is_named)) continue;
    std::set<std::string> names;
    for (const NamedProjection& projection : projections) names.insert(last_part(projection.name));
    std::string known;
    for (const std::string& name : names) known += (known.empty() ? "" : ", ") + name;
    fail<ArgumentError>("lora", "the target '{}' is not among the model's projections: {}", target,
                        known);
  }
}

/// An adapter's file, checked against the model that it is for.
class AdapterReader {
 public:
  explicit AdapterReader(const ModelFiles& files)
      : config(read_json(files, adapter_config_file)), file_(open_weights(files)) {}

  void check_all_have_a_place(const std::vector<NamedProjection>& targets) const {
    std::set<std::string> expected;
    for (const NamedProjection& target : targets) {
      expected.insert({down_key(target.name), up_key(target.name)});
    }
    for (const TensorInfo& tensor : file_.tensors()) {
      if (expected.contains(tensor.name)) continue;
      for (const char* table : {"lm_head.", "embed_tokens.", ".wte.", ".wpe."}) {
        if (tensor.name.find(table) == std::string::npos) continue;
        fail<UnsupportedError>(
            file_.name(), "'{}' adapts the embeddings or the head, which Weft lacks", tensor.name);
      }
      mismatch(message("there is no place for '{}'", tensor.name));
    }
    if (targets.empty()) mismatch("it targets none of the projections");
  }

  nn::LoraPart read(const NamedProjection& target) const {
    const int64_t rank = config.rank(target.name);
    return {.down = read(down_key(target.name), {rank, target.layer->weight.size(1)}),
            .up = read(up_key(target.name), {target.rows, rank}),
            .alpha = config.alpha(target.name),
            .first_row = target.first_row};
  }

  PeftConfig config;

 private:
  static std::shared_ptr<const ByteSource> open_weights(const ModelFiles& files) {
    if (!files.contains(adapter_weights_file) && files.contains("adapter_model.bin")) {
      fail<UnsupportedError>(files.name(), "Weft cannot read adapter_model.bin; save it as {}",
                             adapter_weights_file);
    }
    return files.open(adapter_weights_file);
  }

  Tensor read(const std::string& key, const Shape& shape) const {
    const TensorInfo* info = file_.find(key);
    if (info == nullptr) mismatch(message("'{}' is missing", key));
    if (info->shape != shape) mismatch(message("'{}' is {}, not {}", key, info->shape, shape));
    if (!is_floating(info->dtype)) fail<FormatError>(file_.name(), "'{}' is {}", key, info->dtype);
    return cast(file_.read(key), DType::f32);
  }

  [[noreturn]] void mismatch(const std::string& fault) const {
    const std::string base = config.base();
    fail<FormatError>(file_.name(), "the adapter does not fit this model: {}{}", fault,
                      base.empty() ? "" : message(". It was made for {}", base));
  }

  Safetensors file_;
};

/// Short names, such as "q_proj", where every module of that name is adapted.
Json target_names(const Transformer& model, const std::vector<AdaptedProjection>& adapter) {
  std::map<std::string, int64_t> unadapted;
  for (const NamedProjection& projection : model.projections()) {
    ++unadapted[last_part(projection.name)];
  }
  for (const AdaptedProjection& one : adapter) --unadapted[last_part(one.projection.name)];
  std::set<std::string> names;
  for (const AdaptedProjection& one : adapter) {
    const std::string& name = one.projection.name;
    names.insert(unadapted[last_part(name)] == 0 ? last_part(name) : name);
  }
  return std::vector(names.begin(), names.end());
}

/// PEFT declares alpha an integer, and some readers insist on that.
Json alpha_json(double alpha) {
  const bool is_whole = alpha == std::trunc(alpha) && std::abs(alpha) <= INT32_MAX;
  return is_whole ? Json(static_cast<int64_t>(alpha)) : Json(alpha);
}

/// PEFT keeps a hub name's revision apart.
void set_base(Json& config, std::string base) {
  Json revision;
  if (std::error_code ignored; fs::exists(base, ignored)) {
    base = fs::absolute(base).string();
  } else if (const size_t at = base.find('@'); at < base.find(':')) {
    const size_t end = std::min(base.find(':'), base.size());
    revision = base.substr(at + 1, end - at - 1);
    base.erase(at, end - at);
  }
  config.set("base_model_name_or_path", base).set("revision", revision);
}

Json config_of(const Transformer& model, const std::vector<AdaptedProjection>& adapter,
               const std::string& base) {
  const AdaptedProjection& first = adapter.front();
  Json ranks = Json::object(), alphas = Json::object();
  for (const auto& [projection, part] : adapter) {
    if (part.rank() != first.part.rank()) ranks.set(projection.name, part.rank());
    if (part.alpha != first.part.alpha) alphas.set(projection.name, alpha_json(part.alpha));
  }
  Json config = Json::object({{"peft_type", "LORA"}, {"task_type", "CAUSAL_LM"}});
  set_base(config, base);
  return config.set("r", first.part.rank())
      .set("lora_alpha", alpha_json(first.part.alpha))
      .set("lora_dropout", first.projection.layer->lora()->dropout())
      .set("target_modules", target_names(model, adapter))
      .set("rank_pattern", ranks)
      .set("alpha_pattern", alphas)
      .set("fan_in_fan_out", first.projection.stored_transposed)
      .set("bias", "none")
      .set("inference_mode", true);
}

}  // namespace

void add_adapter(Transformer& model, const LoraOptions& options) {
  const int64_t rank = options.rank;
  if (rank < 1 || rank > largest_new_rank) {
    fail<ArgumentError>("lora", "the rank must be from 1 to {}, not {}", largest_new_rank, rank);
  }
  const std::vector<NamedProjection> projections = projections_of(model);
  check_targets(options.targets, projections);
  const GeneratorScope drawing{Generator(options.seed)};
  std::vector<AdaptedProjection> adapter;
  for (const NamedProjection& projection : projections) {
    const auto names = [&](const std::string& t) { return names_module(t, projection.name); };
    if (!options.targets.empty() && std::ranges::none_of(options.targets, names)) continue;
    const int64_t in = projection.layer->weight.size(1);
    const double bound = 1 / std::sqrt(in);
    adapter.push_back({projection,
                       {.down = uniform({rank, in}, -bound, bound),
                        .up = zeros({projection.rows, rank}),
                        .alpha = options.alpha.value_or(2 * rank),
                        .first_row = projection.first_row}});
  }
  attach(model, adapter, options.dropout);
}

void load_adapter(Transformer& model, const ModelFiles& files, AdapterUse use) {
  const AdapterReader reader(files);
  std::vector<NamedProjection> targets = projections_of(model);
  std::erase_if(targets, [&](const NamedProjection& p) { return !reader.config.targets(p.name); });
  reader.check_all_have_a_place(targets);
  std::vector<AdaptedProjection> adapter;
  for (const NamedProjection& target : targets) {
    nn::LoraPart part = reader.read(target);
    if (use == AdapterUse::inference) {
      const auto rank = static_cast<double>(part.rank());
      part.up = part.up * (part.alpha / rank);
      part.alpha = rank;
    }
    adapter.push_back({target, part});
  }
  attach(model, adapter, reader.config.dropout());
  if (use == AdapterUse::inference) model.freeze();
}

void save_adapter(const Transformer& model, const fs::path& folder, const std::string& base) {
  const std::vector<AdaptedProjection> adapter = adapted_projections(model);
  if (adapter.empty()) fail<ArgumentError>("save", "the model has no adapter");
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail<IoError>("save", "cannot make the folder {}: {}", folder, error.message());
  std::vector<std::pair<std::string, Tensor>> tensors;
  for (const auto& [projection, part] : adapter) {
    tensors.emplace_back(down_key(projection.name), part.down);
    tensors.emplace_back(up_key(projection.name), part.up);
  }
  save_safetensors(folder / adapter_weights_file, tensors, {{"format", "pt"}});
  write_file_atomically(folder / adapter_config_file,
                        config_of(model, adapter, base).dump(2) + "\n");
}

std::vector<AdaptedProjection> adapted_projections(const Transformer& model) {
  std::vector<AdaptedProjection> found;
  for (const NamedProjection& projection : model.projections()) {
    const nn::Lora* lora = projection.layer->lora();
    if (lora == nullptr) continue;
    for (const nn::LoraPart& part : lora->parts()) {
      if (part.first_row == projection.first_row) found.push_back({projection, part});
    }
  }
  return found;
}

int64_t adapter_size(const Transformer& model) {
  int64_t size = 0;
  for (const AdaptedProjection& one : adapted_projections(model)) {
    size += one.part.down.numel() + one.part.up.numel();
  }
  return size;
}

void merge_adapter(Transformer& model) {
  for (const NamedProjection& projection : model.projections()) projection.layer->merge_lora();
}

}  // namespace weft
