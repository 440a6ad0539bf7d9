#include "weft/models/llama.h"

#include <algorithm>
#include <map>

#include "core/view.h"
#include "models/architectures.h"
#include "models/weights.h"
#include "support/devices.h"
#include "support/models.h"
#include "weft/generate/generator.h"
#include "weft/ops.h"
#include "weft/ops/quantize.h"

namespace weft::test {
namespace {

using NamedTensors = std::map<std::string, Tensor>;
// By the end of a module's name, such as "v_proj". The last match wins.
using Packing = std::vector<std::pair<std::string, DType>>;

// The CPU rounds the inputs of quantized products to 8 bits.
constexpr double quantized_tolerance = 0.1;

Tensor llama_batch(int64_t rows, int64_t length) {
  return Tensor::from(some_ids(rows * length), {rows, length});
}

LlamaConfig tiny_llama(const std::string& architecture = "llama", int64_t layers = 2) {
  return {.architecture = architecture,
          .vocab_size = 67,
          .context_length = 131072,
          .width = 32,
          .layers = layers,
          .heads = 4,
          .kv_heads = 2,
          .head_size = 16,
          .initial_deviation = 0.15};
}

// A file format of the test's own, which may hold quantized tensors.
class HeldWeights final : public StoredWeights {
 public:
  HeldWeights(const NamedTensors& tensors, const LoadOptions& options)
      : StoredWeights("held", list(tensors), options), held_(tensors) {}

  mutable int64_t most_rows = 0;

 private:
  static std::vector<TensorInfo> list(const NamedTensors& tensors) {
    std::vector<TensorInfo> infos;
    for (const auto& [name, x] : tensors) infos.push_back({name, x.dtype(), x.shape()});
    return infos;
  }
  Tensor read_rows(const TensorInfo& tensor, int64_t first, int64_t count) const override {
    most_rows = std::max(most_rows, count);
    return view::narrow(held_.at(tensor.name), 0, first, count);
  }

  NamedTensors held_;
};

// A seeded model whose gains and biases are random too, so that dropping one shows.
struct Checkpoint {
  explicit Checkpoint(const LlamaConfig& sizes, const Packing& packing = {}) {
    const Llama model(sizes);
    config = Json::parse(model.config_json(), "config.json");
    const NoGrad no_grad;
    for (const auto& [name, weight] : model.stored_tensors()) {
      Tensor& stored = tensors[name] = detach(weight);
      if (weight.rank() == 1) stored += 0.1 * random_tensor(weight.shape(), tensors.size());
      for (const auto& [module, dtype] : packing) {
        if (name.ends_with(module + ".weight")) stored = quantize(weight, dtype);
      }
    }
  }

  std::unique_ptr<Transformer> load(const Device& device = Device::cpu(),
                                    std::optional<DType> dtype = DType::f32) const {
    HeldWeights weights(tensors, {device, dtype});
    return load_stored_model(config, weights);
  }

  Json config;
  NamedTensors tensors;
};

void check_decoding(const Transformer& model, const Transformer& exact, double tolerance) {
  const Tensor ids = llama_batch(2, 66);
  const Tensor full = exact.logits(ids);
  EXPECT_TRUE(is_close(model.logits(ids), full, tolerance));
  KvCache cache(*model.cache_layout(), 66, model.device(), 2);
  for (const int64_t end : {40, 63, 64, 65, 66}) {  // the second page starts at 64
    EXPECT_TRUE(is_close(model.next_logits(slice(ids, 1, cache.length(), end), &cache),
                         select(full, 1, end - 1), tolerance))
        << "at " << end;
  }
}

class LlamaOn : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(LlamaOn);

TEST_P(LlamaOn, CachedDecodingEqualsTheFullPassOnTheCpu) {
  const Checkpoint qwen3(tiny_llama("qwen3"));
  check_decoding(*qwen3.load(device()), *qwen3.load(), 2e-4);
  const Checkpoint llama(tiny_llama());
  const auto half = llama.load(device(), DType::f16);
  EXPECT_EQ(half->cache_layout()->dtype, DType::f16);
  check_decoding(*half, *llama.load(), 2e-2);
}

class LlamaOnGpu : public DeviceTest {};
WEFT_ON_EVERY_GPU(LlamaOnGpu);

TEST_P(LlamaOnGpu, ADecodedLayerTakesFiveDispatches) {
  const auto per_layer = [](const char* architecture, int64_t length) {
    const auto dispatches = [&](int64_t layers) {
      const auto model = Checkpoint(tiny_llama(architecture, layers)).load(device(), DType::f16);
      KvCache cache(*model->cache_layout(), 512, device());
      model->forward(llama_batch(1, length), {.cache = &cache});
      const uint64_t before = device().counters().dispatches;
      model->next_logits(llama_batch(1, 1), &cache);
      return device().counters().dispatches - before;
    };
    return dispatches(2) - dispatches(1);
  };
  // With only 8 bindings, attention has no room for the rope, so q and k are turned first.
  const uint64_t turns = GetParam() == "baseline" ? 2 : 0;
  EXPECT_EQ(per_layer("llama", 40), 5 + turns);
  EXPECT_EQ(per_layer("llama", 260), 6 + turns);
  EXPECT_EQ(per_layer("qwen3", 40), 7 + turns);
}

TEST(Llama, RunsAMixOfQuantizedTypesOnTheRichestDevice) {
  using enum DType;
  const Checkpoint checkpoint(tiny_llama(), {{"_proj", q4_0}, {"v_proj", q8_0}, {"tokens", q8_0}});
  const auto model = checkpoint.load(device_for(device_forms().back()), std::nullopt);
  check_decoding(*model, *checkpoint.load(), quantized_tolerance);
}

TEST(Llama, StacksOnlyNeighboursOfOneDtype) {
  using enum DType;
  const std::pair<Packing, std::vector<std::string>> cases[] = {
      {{{"_proj", q8_0}, {"tokens", q4_0}}, {"qkv_proj", "gate_up_proj"}},
      {{{"q_proj", q4_0}, {"k_proj", q4_0}, {"v_proj", q8_0}}, {"qk_proj", "v_proj"}},
      {{{"k_proj", q5_0}, {"up_proj", q4_0}}, {"q_proj", "k_proj", "v_proj", "gate_proj"}}};
  for (const auto& [packing, modules] : cases) {
    const Checkpoint checkpoint(tiny_llama("qwen2"), packing);
    const auto model = checkpoint.load(Device::cpu(), std::nullopt);
    for (const std::string& module : modules) {
      EXPECT_TRUE(std::ranges::any_of(model->named_parameters(), [&](const auto& parameter) {
        return parameter.name.ends_with("." + module + ".weight");
      })) << module;
    }
    EXPECT_EQ(model->cache_layout()->dtype, f16);
    const auto exact = checkpoint.load();
    check_decoding(*model, *exact, quantized_tolerance);

    ASSERT_EQ(model->stored_tensors().size(), checkpoint.tensors.size());
    for (const auto& [name, tensor] : model->stored_tensors()) {
      const Tensor& stored = checkpoint.tensors.at(name);
      EXPECT_EQ(is_quantized(tensor.dtype()), is_quantized(stored.dtype())) << name;
      EXPECT_TRUE(is_close(cast(tensor, f32), cast(stored, f32), 1e-3)) << name;
    }
    const TempDir folder;
    model->save(folder.path());
    const auto saved = load_model(folder.path().string(), {.dtype = f32});
    EXPECT_TRUE(is_close(saved->logits(llama_batch(1, 9)), exact->logits(llama_batch(1, 9)), 1e-2));
  }
}

TEST(Llama, FillsAStackInChunksAndWidensItIfF16Overflows) {
  const Shape shape = {2100, 2048};
  const NamedTensors tensors = {{"a", reshape(arange(shape.numel(), DType::f32), shape)},
                                {"b", ones({3, 2048})}};
  const HeldWeights weights(tensors, {});
  const WeightSpec specs[] = {{"b", {3, 2048}}, {"a", shape}};
  const std::vector<Tensor> stacks = weights.get_stacked(specs);
  ASSERT_EQ(stacks.size(), 1);
  EXPECT_EQ(stacks[0].dtype(), DType::f32);
  EXPECT_EQ(max(abs(stacks[0] - concat({tensors.at("b"), tensors.at("a")}))).item(), 0);
  EXPECT_LT(weights.most_rows, shape[0]);
}

TEST(Llama, DividesItsFrequenciesByRopeFreqsAndSavesThat) {
  Checkpoint checkpoint(tiny_llama());
  const Tensor ids = llama_batch(1, 9);
  const Tensor plain = checkpoint.load()->logits(ids);
  checkpoint.config.set("rope_scaling", Json::object({{"type", "linear"}, {"factor", 6}}));
  const Tensor slowed = checkpoint.load()->logits(ids);
  EXPECT_FALSE(is_close(slowed, plain, 1e-2));

  checkpoint.config.set("rope_scaling", Json::object({{"type", "linear"}, {"factor", 2}}));
  checkpoint.tensors["rope_freqs.weight"] = full({8}, 3);
  const TempDir folder;
  checkpoint.load()->save(folder.path());
  EXPECT_TRUE(is_close(load_model(folder.path().string(), {.dtype = DType::f32})->logits(ids),
                       slowed, 1e-5));
}

TEST(Llama, RefusesByNameWhatWouldChangeTheMaths) {
  const auto object = [](const char* text) { return Json::parse(text, "test"); };
  const std::tuple<const char*, const char*, Json> cases[] = {
      {"llama", "hidden_act", "quick_gelu"},
      {"llama", "partial_rotary_factor", 0.5},
      {"llama", "rope_interleaved", true},
      {"llama", "rope_scaling", object(R"({"type": "dynamic", "factor": 2})")},
      {"llama", "rope_parameters", object(R"({"full_attention": {"rope_theta": 5}})")},
      {"llama", "rope_parameters",
       object(R"({"rope_type": "longrope", "short_factor": [1], "long_factor": [2]})")},
      {"mistral", "sliding_window", 4096},
      {"qwen2", "use_sliding_window", true}};
  for (const auto& [architecture, field, value] : cases) {
    Checkpoint checkpoint(tiny_llama(architecture));
    checkpoint.config.set("max_window_layers", 1).set(field, value);
    checkpoint.config = Json::parse(checkpoint.config.dump(), "config.json");
    const std::string name = std::string_view(field).ends_with("window") ? "sliding_window" : field;
    EXPECT_TRUE(throws<UnsupportedError>([&] { checkpoint.load(); }, name));
  }
}

TEST(Llama, NamesWhatIsInconsistent) {
  const std::tuple<const char*, Json, const char*> cases[] = {
      {"num_hidden_layers", 1 << 28, "'layers.2.self_attn.q_proj.weight' is missing"},
      {"num_hidden_layers", 1, "no place for the tensor 'layers.1."},
      {"num_key_value_heads", 4, "k_proj.weight' is (32, 32), but the config needs (64, 32)"},
      {"num_key_value_heads", 3, "3 key heads do not divide 4"},
      {"num_attention_heads", 0, "head count"},
      {"head_dim", 15, "even size"},
      {"head_dim", 1 << 28, "65536"},
      {"rope_theta", 0, "base"},
      {"attention_bias", true, "q_proj.bias' is missing"},
      {"tie_word_embeddings", false, "'lm_head.weight' is missing"}};
  for (const auto& [field, value, complaint] : cases) {
    Checkpoint checkpoint(tiny_llama());
    checkpoint.config.set(field, value);
    EXPECT_TRUE(throws<FormatError>([&] { checkpoint.load(); }, complaint)) << field;
  }
}

TEST(Llama, ALongContextCostsNoMemory) {
  Checkpoint checkpoint(tiny_llama());
  checkpoint.tensors["model.layers.0.self_attn.rotary_emb.inv_freq"] = ones({8});
  const auto bytes_while_generating = [&](int64_t context) {
    checkpoint.config.set("max_position_embeddings", context);
    const auto model = checkpoint.load();
    TextGenerator generator(*model, {1}, {.max_tokens = 2});
    generator.step();
    return Device::cpu().counters().bytes_in_use;
  };
  const uint64_t usual = bytes_while_generating(4096);
  EXPECT_EQ(bytes_while_generating(131072), usual);
}

TEST(Llama, MasksPaddingAndShowsItsInsides) {
  const auto model = Checkpoint(tiny_llama()).load();
  const Tensor ids = llama_batch(1, 6);
  const Tensor padded =
      model->forward(ids, {.mask = Tensor::from<int32_t>({0, 0, 1, 1, 1, 1}, {1, 6}),
                           .positions = Tensor::from<int32_t>({0, 0, 0, 1, 2, 3}, {6})});
  EXPECT_TRUE(is_close(slice(padded, 1, 2), model->forward(slice(ids, 1, 2)), 2e-4));
  EXPECT_EQ(model->hidden_states(ids).size(), 3);
  EXPECT_TRUE(is_close(sum(model->attention_weights(ids).at(1), -1), ones({1, 4, 6}), 1e-5));
}

TEST(Llama, EachDropoutActsOnlyInTraining) {
  const Tensor ids = llama_batch(1, 8);
  const Tensor plain = Llama(tiny_llama()).logits(ids);
  for (const auto rate : {&LlamaConfig::attention_dropout, &LlamaConfig::residual_dropout}) {
    LlamaConfig config = tiny_llama();
    config.*rate = 0.5;
    Llama model(config);
    EXPECT_FALSE(is_close(model.logits(ids), plain, 1e-2));
    model.eval();
    EXPECT_TRUE(is_close(model.logits(ids), plain, 0));
  }
}

TEST(Llama, GradientsMatchFiniteDifferences) {
  const Tensor ids = llama_batch(2, 5);
  for (const char* architecture : {"qwen2", "qwen3"}) {
    const auto model = Checkpoint(tiny_llama(architecture)).load();
    for (const Tensor& weight : model->parameters()) set_data(weight, cast(weight, DType::f64));
    model->unfreeze();
    model->checkpoint_activations(true);
    const auto loss = [&] { return sum(square(model->forward(ids))); };
    backward(loss());
    const NoGrad no_grad;
    for (const auto& [name, weight] : model->named_parameters()) {
      if (name == "norm.weight") continue;  // forward() ends before it
      const Tensor step = 1e-6 * random_tensor(weight.shape(), 1, Device::cpu(), DType::f64);
      weight += step;
      const auto above = loss().item<double>();
      weight -= 2 * step;
      const double change = (above - loss().item<double>()) / 2;
      weight += step;
      EXPECT_NEAR(sum(grad(weight) * step).item<double>(), change, 1e-9) << name;
    }
  }
}

TEST(Projections, NameTheRowsOfEachStoredMatrix) {
  const auto check = [](const Transformer& model, size_t count) {
    NamedTensors stored;
    for (const auto& [name, tensor] : model.stored_tensors()) stored[name] = tensor;
    EXPECT_EQ(model.projections().size(), count);
    for (const NamedProjection& part : model.projections()) {
      const Tensor rows = slice(part.layer->weight, 0, part.first_row, part.first_row + part.rows);
      EXPECT_TRUE(is_close(part.stored_transposed ? transpose(rows) : rows,
                           stored.at(part.name + ".weight"), 0))
          << part.name;
    }
  };
  check(Llama(tiny_llama()), 2 * 7);
  check(Gpt2(tiny_config()), 2 * 4);
}

}  // namespace
}  // namespace weft::test
