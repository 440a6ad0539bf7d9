// Loading a model from the files that the worker has gathered.

#include "weft/models/load.h"

#include <map>
#include <set>

#include "io/file_checks.h"
#include "model.h"
#include "weft/io/model_summary.h"

namespace weft::web {
namespace {

using NamedSources = std::map<std::string, std::shared_ptr<const ByteSource>>;

std::shared_ptr<const ModelFiles> files_of(const Call& call) {
  NamedSources sources;
  const Json files = call["files"];
  for (const auto& [name, file] : files.members()) sources[name] = call.bytes(file);
  return ModelFiles::from_sources(call["name"].as_string(), std::move(sources));
}

std::optional<DType> dtype_asked(const Call& call) {
  if (call["dtype"].is_null()) return std::nullopt;
  return call["dtype"].as_string() == "f32" ? DType::f32 : DType::f16;
}

// Reads only headers.
void refuse_if_too_large(const ModelFiles& files, std::optional<DType> dtype) {
  const std::optional<uint64_t> left = memory_left();
  if (!left) return;
  const ModelSummary summary = summarize_model(files);
  const uint64_t converted = uint64_t{byte_size(dtype.value_or(DType::f16))} * summary.parameters;
  const uint64_t needed = dtype ? converted : std::min(converted, summary.bytes);
  if (needed <= *left) return;
  fail<OutOfMemoryError>(files.name(),
                         "the model is too large: its weights need {}, and only {} is left; "
                         "choose a smaller or a quantized one",
                         format_bytes(needed), format_bytes(*left));
}

std::shared_ptr<const ModelFiles> template_alone(const ModelFiles& files) {
  NamedSources kept;
  if (const std::optional<std::string> source = own_chat_template(files)) {
    kept["chat_template.jinja"] = ByteSource::from_memory(files.name(), *source);
  }
  return ModelFiles::from_sources(files.name(), std::move(kept));
}

Task load_files(Call& call) {
  const auto model = std::make_shared<Model>();
  model->files = files_of(call);
  const ModelFiles& files = *model->files;
  if (has_stored_weights(files)) refuse_if_too_large(files, dtype_asked(call));
  model->network = load_model(files, {.device = runtime_device(), .dtype = dtype_asked(call)});
  if (Tokenizer::present_in(files)) model->tokenizer = Tokenizer::load(files);
  // A GPU reports a lack of memory only once it has caught up.
  co_await call.read(Tensor::from<float>({0}, {1}, runtime_device()));
  auto kept = template_alone(files);
  const Json added = add_model(model);
  model->files = std::move(kept);
  co_return added;
}

Task check_fit(Call& call) {
  refuse_if_too_large(*files_of(call), dtype_asked(call));
  co_return Json();
}

Task report_memory_left(Call& /*call*/) { co_return memory_left(); }

Task list_shards(Call& call) {
  const auto index = call.bytes(call["index"]);
  const auto files =
      ModelFiles::from_sources(index->name(), {{std::string(shard_index_file), index}});
  const Json shard_of = read_json(*files, shard_index_file)["weight_map"];
  std::set<std::string> shards;
  for (const auto& [tensor, shard] : shard_of.members()) {
    if (!stays_inside_folder(shard.as_string())) shard.reject("leads out of the model's folder");
    shards.insert(shard.as_string());
  }
  co_return std::vector(shards.begin(), shards.end());
}

const Command load_command("load", load_files);
const Command check_fit_command("checkFit", check_fit);
const Command memory_left_command("memoryLeft", report_memory_left);
const Command list_shards_command("listShards", list_shards);

}  // namespace
}  // namespace weft::web
