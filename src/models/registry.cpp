// The table of architectures, and the files of those that a program registers.
#include "weft/models/registry.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "core/fail.h"
#include "models/architectures.h"
#include "models/common.h"
#include "models/own_config.h"
#include "models/weights.h"
#include "nn/restore.h"

namespace weft {
namespace {

constexpr size_t longest_name = 64;
// Apart from the streams of Weft's own models, which a registered one may derive from.
constexpr uint32_t registered_stream = UINT32_MAX - 1;

std::deque<Architecture> built_in_architectures() {
  std::deque<Architecture> all;
  const auto add = [&](const char* name, auto load, auto create, int64_t end_id) {
    all.push_back({name, load, std::bind_front(create, name), end_id});
  };
  add("gpt2", load_gpt2, create_gpt2, 50256);
  for (const char* name : {"llama", "mistral"}) add(name, load_llama, create_llama, 2);
  for (const char* name : {"qwen2", "qwen3"}) add(name, load_llama, create_llama, -1);
  for (const char* name : {"baseline", "ddl", "ddl-tokenconv", "ddl-ec", "ddl-cc", "ddl-cc-ec"}) {
    add(name, load_ddl, create_ddl, -1);
    all.back().settings = ddl_settings(name);
  }
  return all;
}

struct Table {
  const Architecture* find(std::string_view name) const {
    const auto found = std::ranges::find(rows, name, &Architecture::name);
    return found == rows.end() ? nullptr : &*found;
  }

  std::mutex mutex;
  std::deque<Architecture> rows = built_in_architectures();  // which stay in place as it grows
};

Table& table() {
  static Table only;
  return only;
}

void check_name(std::string_view name, std::string_view marks) {
  const auto is_allowed = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           marks.find(c) != std::string_view::npos;
  };
  if (!name.empty() && name.size() <= longest_name && std::ranges::all_of(name, is_allowed)) return;
  fail<ArgumentError>("register_architecture", "'{}' is not 1 to {} letters, digits and any of {}",
                      name, longest_name, marks);
}

// Its code may suit no other dtypes than those that it chose, so it keeps them.
std::unique_ptr<Transformer> load_registered(const Json& json, StoredWeights& weights) {
  const std::string name = json["model_type"].as_string();
  const auto* stored = dynamic_cast<const SafetensorsWeights*>(&weights);
  if (stored == nullptr) fail<UnsupportedError>(weights.name(), "{} needs safetensors", name);
  ModelSizes sizes = read_own_sizes(json);
  const Json settings = json["settings"];
  for (const auto& [key, value] : settings.members())
    sizes.settings[key] = settings[key].as_string();
  std::unique_ptr<Transformer> model = create_model(name, sizes, weights.device());
  std::vector<nn::NamedTensor> saved;
  for (const TensorInfo& info : stored->file().tensors()) {
    saved.push_back({info.name, stored->file().read(info.name)});
  }
  nn::restore(weights.name(), nn::state(*model), saved);
  return model;
}

const Architecture& architecture_named(std::string_view name) {
  return find_architecture(name, "model", "the architecture");
}

}  // namespace

const Architecture& find_architecture(std::string_view name, std::string_view where,
                                      std::string_view setting) {
  {
    const std::scoped_lock lock(table().mutex);
    if (const Architecture* found = table().find(name)) return *found;
  }
  std::string known;
  for (const std::string& other : architecture_names())
    known += (known.empty() ? "" : ", ") + other;
  fail<UnsupportedError>(where, "{} is \"{}\", but Weft runs only: {}", setting, name, known);
}

std::vector<std::string> architecture_names() {
  const std::scoped_lock lock(table().mutex);
  std::vector<std::string> names;
  for (const Architecture& architecture : table().rows) names.push_back(architecture.name);
  return names;
}

std::vector<std::string> architecture_settings(std::string_view architecture) {
  return architecture_named(architecture).settings;
}

void check_architecture(std::string_view architecture, const ModelSettings& settings) {
  const std::vector<std::string> keys = architecture_settings(architecture);
  for (const auto& [key, value] : settings) {
    if (std::ranges::find(keys, key) != keys.end()) continue;
    fail<ArgumentError>(architecture, "'{}' is not a setting of this architecture, which has {}",
                        key, keys.empty() ? "none" : Json(keys).dump());
  }
}

std::unique_ptr<Transformer> create_model(std::string_view architecture, const ModelSizes& sizes,
                                          const Device& device, uint64_t seed) {
  check_architecture(architecture, sizes.settings);
  return architecture_named(architecture).create(sizes, device, seed);
}

double number_setting(const ModelSizes& sizes, const std::string& key, double fallback) {
  const auto found = sizes.settings.find(key);
  if (found == sizes.settings.end()) return fallback;
  const Json value = setting_value(found->second);
  if (!value.is_number()) fail<ArgumentError>(key, "'{}' is not a finite number", found->second);
  return value.as<double>();
}

void detail::add_architecture(std::string name, std::vector<std::string> settings,
                              ModelFactory create) {
  check_name(name, "-_.");
  for (const std::string& key : settings) check_name(key, "_.");
  const auto seeded = [name, create = std::move(create)](const ModelSizes& sizes,
                                                         const Device& device, uint64_t seed) {
    check_sizes(name, {{"vocabulary", sizes.vocab_size},
                       {"context", sizes.context_length},
                       {"width", sizes.width},
                       {"layer count", sizes.layers},
                       {"head count", sizes.heads}});
    // Layers that were given no device are made on the CPU, and then moved.
    const GeneratorScope on_cpu(Generator(seed, Device::cpu(), registered_stream));
    const GeneratorScope on_device(Generator(seed, device, registered_stream));
    std::unique_ptr<Transformer> model = create(sizes, device, seed);
    model->to(device);
    return model;
  };
  const std::scoped_lock lock(table().mutex);
  if (table().find(name) != nullptr) {
    fail<ArgumentError>("register_architecture", "the name '{}' is taken", name);
  }
  table().rows.push_back({std::move(name), load_registered, seeded, -1, std::move(settings)});
}

std::string detail::registered_config_json(std::string_view name, const ModelSizes& sizes) {
  Json settings = Json::object();
  for (const auto& [key, value] : sizes.settings) settings.set(key, value);
  return own_config(name, sizes).set("settings", settings).dump();
}

}  // namespace weft
