// Each config is read beside the weights that its seed was written with.
#include "weft/generate/config.h"

#include "fuzz/inputs.h"
#include "fuzz/targets.h"
#include "io/json.h"
#include "train/config_json.h"
#include "weft/models/adapter.h"
#include "weft/models/load.h"
#include "weft/models/registry.h"

namespace weft::fuzz {
namespace {

constexpr int64_t config_vocab_size = 5;

const std::map<std::string, Parts>& saved_models() {
  static const auto models = [] {
    std::map<std::string, Parts> all;
    for (const std::string& name : architecture_names()) {
      all[name] = written_folder(
          [&](const auto& folder) { sample_model(name, config_vocab_size)->save(folder); });
    }
    return all;
  }();
  return models;
}

const Parts& saved_adapter() {
  static const Parts adapter = written_folder([](const auto& folder) {
    const auto model = sample_model("llama", config_vocab_size);
    add_adapter(*model, {.rank = 2, .targets = {"q_proj", "v_proj"}});
    save_adapter(*model, folder, "owner/base");
  });
  return adapter;
}

void run_config(std::string_view input) {
  Parts parts = split_parts(input);
  if (parts.contains("generation")) {
    const GenerationConfig config = GenerationConfig::from_json(parts["generation"]);
    config.validate();
    config.to_json();
  } else if (parts.contains("training")) {
    const TrainConfig config = train::config_from_json(Json::parse(parts["training"], "input"));
    config.validate();
    train::to_json(config).dump(2);
  } else if (parts.contains("adapter_config.json")) {
    parts.insert(saved_adapter().begin(), saved_adapter().end());
    parts.insert(saved_models().at("llama").begin(), saved_models().at("llama").end());
    exercise(*load_model(*as_files(parts)));
  } else {
    const Json config = Json::parse(parts["config.json"], "input");
    const auto saved = saved_models().find(config["model_type"].value_or(""));
    if (saved != saved_models().end()) parts.insert(saved->second.begin(), saved->second.end());
    exercise(*load_model(*as_files(parts)));
  }
}

Seeds config_seeds() {
  Seeds seeds;
  const auto add = [&](const std::string& file, const std::string& text,
                       std::string_view more = "{}") {
    Json json = Json::parse(text, file);
    const Json additions = Json::parse(more, file);
    for (const auto& [key, value] : additions.members()) json.set(key, value);
    seeds.push_back(join_parts({{file, json.dump()}}));
  };
  for (const auto& [name, files] : saved_models()) add("config.json", files.at("config.json"));
  seeds.back() += join_parts({{"generation_config.json", R"({"eos_token_id":[1,2]})"}});
  for (const char* more :
       {R"({"rope_scaling":{"type":"linear","factor":2}})",
        R"({"rope_scaling":{"rope_type":"llama3","factor":8,"low_freq_factor":1,
            "high_freq_factor":4,"original_max_position_embeddings":4}})",
        R"({"rope_parameters":{"rope_type":"yarn","factor":4,"beta_fast":32,"beta_slow":1,
            "mscale":1,"mscale_all_dim":2,"original_max_position_embeddings":4}})",
        R"({"rope_scaling":{"type":"longrope","short_factor":[1,2],"long_factor":[1,2]}})"}) {
    add("config.json", saved_models().at("llama").at("config.json"), more);
  }
  const std::string& adapter = saved_adapter().at("adapter_config.json");
  add("adapter_config.json", adapter);
  add("adapter_config.json", adapter,
      R"({"target_modules":".*[qv]_proj","rank_pattern":{"q_proj":2},"use_rslora":true,
          "alpha_pattern":{"v_.*":3},"layers_to_transform":[0],"exclude_modules":["o_proj"]})");
  add("generation",
      GenerationConfig{.sampling = Sampling{.top_k = 3}, .seed = 1, .stop = {"a"}}.to_json());
  add("training", R"({"data":["a.txt"],"arch":"ddl","model.d_v":2,"width":8,"heads":2,"batch":4,
      "context":16,"lr":0.001,"min_lr":0,"seed":1,"bias":true,"optimizer":"muon","freeze":"h.0"})");
  return seeds;
}

}  // namespace

const Target config_target{"config", run_config, config_seeds};

}  // namespace weft::fuzz
