#include <map>

#include "io/json.h"
#include "support/devices.h"
#include "support/models.h"
#include "weft/io/model_files.h"
#include "weft/io/safetensors.h"
#include "weft/models/create.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

using NamedTensors = std::map<std::string, Tensor>;

NamedTensors read_tensors(const TempDir& folder) {
  const Safetensors file(folder.path() / "model.safetensors");
  NamedTensors tensors;
  for (const TensorInfo& info : file.tensors()) tensors[info.name] = clone(file.read(info.name));
  return tensors;
}

Tensor parameter(const Transformer& model, std::string_view wanted) {
  for (const auto& [name, tensor] : model.named_parameters()) {
    if (name == wanted) return tensor;
  }
  return {};
}

// A saved model whose tensors and config a test edits before loading it.
class Load : public testing::Test {
 protected:
  explicit Load(const Gpt2Config& sizes = tiny_config()) {
    save_tiny_gpt2(folder.path(), sizes);
    tensors = read_tensors(folder);
    config = read_json(folder.path() / "config.json");
  }

  std::unique_ptr<Transformer> load(std::optional<DType> dtype = DType::f32) const {
    save_safetensors(folder.path() / "model.safetensors", {tensors.begin(), tensors.end()});
    folder.write("config.json", config.dump());
    return load_model(folder.path().string(), {.dtype = dtype});
  }
  Tensor logits() const { return load()->logits(Tensor::from(some_ids(5), {1, 5})); }

  const std::string embedding = "transformer.wte.weight";
  TempDir folder;
  NamedTensors tensors;
  Json config;
};

// A source that cannot be mapped, as a browser's files are.
class CopiedSource final : public ByteSource {
 public:
  explicit CopiedSource(const std::shared_ptr<const ByteSource>& inner)
      : ByteSource(inner->name(), inner->size()), inner_(inner) {}

  mutable size_t largest_read = 0;

 private:
  void read_range(uint64_t offset, std::span<std::byte> destination) const override {
    largest_read = std::max(largest_read, destination.size());
    inner_->read(offset, destination);
  }

  std::shared_ptr<const ByteSource> inner_;
};

TEST(LargeLoad, ReadsATransposedMatrixInPieces) {
  const TempDir folder;
  const Gpt2 saved({.vocab_size = 8, .context_length = 4, .width = 1056, .layers = 1, .heads = 33});
  saved.save(folder.path());
  const auto weights =
      std::make_shared<CopiedSource>(ByteSource::from_file(folder.path() / "model.safetensors"));
  const auto files = ModelFiles::from_sources(
      "large", {{"config.json", ByteSource::from_file(folder.path() / "config.json")},
                {"model.safetensors", weights}});
  const auto loaded = load_model(*files, {.dtype = DType::f32});
  EXPECT_LT(weights->largest_read, size_t{16} << 20);  // the feed-forward matrices have 17 MiB
  for (const auto& [name, tensor] : saved.named_parameters()) {
    EXPECT_TRUE(parameter(*loaded, name).to_vector() == tensor.to_vector()) << name;
  }
}

TEST_F(Load, TakesKeysWithoutThePrefixAndSkipsMasks) {
  const Tensor expected = logits();
  NamedTensors bare;
  for (const auto& [name, tensor] : tensors) bare[name.substr(name.find('.') + 1)] = tensor;
  tensors = bare;
  tensors["h.0.attn.bias"] = ones({1, 1, 24, 24}, DType::boolean);
  tensors["h.0.attn.masked_bias"] = full({}, -1e4);
  EXPECT_TRUE(is_close(logits(), expected, 0));
  EXPECT_TRUE(
      is_close(parameter(*load(), "h.0.attn.c_attn.bias"), bare["h.0.attn.c_attn.bias"], 0));
}

TEST_F(Load, TiesAHeadStoredUnderEitherNameOrBoth) {
  const Tensor expected = logits();
  const int64_t count = load()->parameter_count();
  tensors["lm_head.weight"] = tensors[embedding];
  for (const char* stored : {"both", "head only"}) {
    EXPECT_TRUE(is_close(logits(), expected, 0)) << stored;
    EXPECT_EQ(load()->parameter_count(), count) << stored;
    tensors.erase(embedding);
  }
}

TEST_F(Load, KeepsAnUntiedHeadApartAndNeedsIt) {
  const Tensor tied = logits();
  config.set("tie_word_embeddings", false);
  EXPECT_TRUE(throws<FormatError>([&] { load(); }, "'lm_head.weight' is missing"));
  tensors["lm_head.weight"] = 2 * tensors[embedding];
  EXPECT_TRUE(is_close(logits(), 2 * tied, 1e-6));
  config.set("tie_word_embeddings", true);  // transformers also believes the tensors
  EXPECT_TRUE(is_close(logits(), 2 * tied, 1e-6));
}

TEST_F(Load, NamesWhatIsInconsistent) {
  const Json good = config;
  const std::tuple<const char*, Json, const char*> cases[] = {
      {"n_layer", 3, "'h.2.ln_1.weight' is missing"},
      {"n_layer", 1 << 28, "'h.2.ln_1.weight' is missing"},
      {"n_layer", 1, "no place for the tensor 'h.1."},
      {"vocab_size", 68, "is (67, 32), but the config needs (68, 32)"},
      {"n_head", 5, "5 heads do not divide"},
      {"n_head", 0, "head count"},
      {"n_embd", "wide", "n_embd"},
      {"model_type", nullptr, "model_type"}};
  for (const auto& [field, value, complaint] : cases) {
    config = Json(good).set(field, value);
    EXPECT_TRUE(throws<FormatError>([&] { load(); }, complaint)) << field;
  }
}

TEST_F(Load, RefusesByNameWhatWouldChangeTheMaths) {
  const Json good = config;
  const Json::Member cases[] = {{"model_type", "bert"},
                                {"activation_function", "quick_gelu"},
                                {"add_cross_attention", true},
                                {"is_causal", false},
                                {"pruned_heads", Json::object({{"0", Json::array({1})}})},
                                {"quantization_config", Json::object({{"bits", 4}})},
                                {"auto_map", Json::object({{"AutoModelForCausalLM", "a.B"}})}};
  for (const auto& [field, value] : cases) {
    config = Json(good).set(field, value);
    EXPECT_TRUE(throws<UnsupportedError>([&] { load(); }, field));
  }
  config = good;
  tensors[embedding] = cast(tensors[embedding], DType::i8);
  EXPECT_TRUE(throws<UnsupportedError>([&] { load(); }, embedding));
}

TEST_F(Load, JoinsTheEndIdsOfBothConfigs) {
  config.set("eos_token_id", 2);
  folder.write("generation_config.json", R"({"eos_token_id": [2, 7, 50256]})");
  EXPECT_EQ(load()->end_ids(), (std::vector<int32_t>{2, 7}));
}

TEST_F(Load, NarrowsOnlyMatricesThatFitF16) {
  const std::string up = "transformer.h.0.mlp.c_fc.weight";
  const std::string down = "transformer.h.0.mlp.c_proj.weight";
  tensors[up] = full(tensors[up].shape(), 131072, DType::bf16);
  fill(slice(tensors[down], 0, 0, 1), -70000);
  for (const std::optional<DType> dtype : {std::optional<DType>(), {DType::f16}}) {
    const auto model = load(dtype);
    EXPECT_EQ(parameter(*model, "wte.weight").dtype(), DType::f16);
    EXPECT_EQ(parameter(*model, "ln_f.bias").dtype(), DType::f32);
    EXPECT_EQ(parameter(*model, "h.0.mlp.c_proj.weight").dtype(), DType::f32);
    EXPECT_EQ(parameter(*model, "h.0.mlp.c_fc.weight").dtype(), DType::bf16);
    EXPECT_EQ(parameter(*model, "h.0.mlp.c_fc.weight").to_vector()[0], 131072);
  }
}

TEST_F(Load, GivesAFrozenModelInEvalMode) {
  const auto model = load();
  EXPECT_FALSE(model->is_training());
  for (const Tensor& weight : model->parameters()) EXPECT_FALSE(requires_grad(weight));
}

class LoadWidthTwo : public Load {
 protected:
  LoadWidthTwo() : Load({.vocab_size = 3, .width = 2, .layers = 1, .heads = 1}) {}
};

TEST_F(LoadWidthTwo, ASquareMatrixIsStoredInByOutAndSavedThatWay) {
  const std::string name = "transformer.h.0.attn.c_proj.weight";
  tensors[name] = Tensor::from<float>({1, 2, 3, 4}, {2, 2});
  const auto model = load();
  const Tensor weight = parameter(*model, "h.0.attn.c_proj.weight");
  EXPECT_EQ(linear(Tensor::from<float>({1, 0}, {2}), weight).to_vector(),
            (std::vector<float>{1, 2}));
  model->save(folder.path());  // over the file that the model maps
  for (const auto& [key, tensor] : read_tensors(folder)) {
    EXPECT_TRUE(is_close(tensor, tensors.at(key), 0)) << key;
  }
}

// Each file also lacks a later tensor, which a load that built every layer first would name.
TEST(DdlLoad, EndsAtTheFirstLayerThatTheFileLacks) {
  for (const std::string first : {"expand.weight", "layers.0.compress.weight"}) {
    const TempDir folder;
    create_model("ddl-ec", {5, 8, 4, 2, 1})->save(folder.path());
    NamedTensors tensors = read_tensors(folder);
    tensors.erase("model." + first);
    tensors.erase("model.layers.1.self_attn.q_proj.weight");
    save_safetensors(folder.path() / "model.safetensors", {tensors.begin(), tensors.end()});
    try {
      load_model(folder.path().string());
      ADD_FAILURE() << first;
    } catch (const FormatError& error) {
      EXPECT_NE(std::string(error.what()).find(first), std::string::npos) << error.what();
    }
  }
}

}  // namespace
}  // namespace weft::test
