#include "weft/train/compare.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/files.h"
#include "support/tensors.h"
#include "train/compare/variants.h"
#include "train/layer_report.h"
#include "weft/log.h"
#include "weft/models/load.h"
#include "weft/models/registry.h"
#include "weft/nn/sequential.h"
#include "weft/ops.h"
#include "weft/random.h"

namespace weft {
namespace {

using test::throws;
using Status = ComparedRun::Status;

/// The ids that each architecture has trained on.
std::map<std::string, std::vector<int32_t>> trained_ids;
bool is_broken = false;

/// The least that a model of one's own needs, and a buffer and a setting.
class Mlp : public Transformer {
 public:
  Mlp(const ModelSizes& sizes, const Device& /*device*/, uint64_t /*seed*/, int depth)
      : table_(sizes.vocab_size, sizes.width),
        norm_(sizes.width),
        head_(table_.weight),
        shift_(normal({})),
        scale_(number_setting(sizes, "scale", 1)) {
    for (int i = 0; i < depth; ++i) body_.add<nn::Linear>(sizes.width, sizes.width);
    add_child("table", table_);
    add_child("body", body_);
    add_child("norm", norm_);
    add_child("head", head_);
    add_buffer("shift", shift_);
  }

 private:
  Tensor run_blocks(const Tensor& ids, const ForwardOptions& /*options*/) const override {
    if (is_broken && architecture() == "deep") throw std::runtime_error("it broke");
    if (is_training()) {
      const std::vector<int32_t> seen = ids.to_vector<int32_t>();
      std::ranges::copy(seen, std::back_inserter(trained_ids[architecture()]));
    }
    return body_(table_(ids)) * scale_ + shift_;
  }
  const nn::Norm& final_norm() const override { return norm_; }
  const nn::Linear& head() const override { return head_; }

  nn::Embedding table_;
  nn::Sequential body_;
  nn::LayerNorm norm_;
  nn::Linear head_;
  Tensor shift_;
  double scale_;
};

class Registered : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    register_architecture<Mlp>("shallow", {"scale"}, 1);
    register_architecture<Mlp>("deep", {}, 40);
  }
  void SetUp() override {
    set_log_sink([](LogLevel, std::string_view) {});
    std::string text;
    for (int i = 0; i < 400; ++i) text += std::to_string(i * i);
    config_.train = {.out = (temp_.path() / "out").string(),
                     .data = {{temp_.write("text.txt", text).string()}},
                     .tokenizer = "char",
                     .cache_dir = (temp_.path() / "cache").string(),
                     .width = 16,
                     .context = 8,
                     .dropout = 0,
                     .steps = 5,
                     .batch = 3};
  }
  void TearDown() override {
    set_log_sink({});
    is_broken = false;
  }

  Comparison compare() const {
    trained_ids.clear();
    Comparison comparison(config_);
    while (!comparison.done()) comparison.step();
    return comparison;
  }

  test::TempDir temp_;
  ComparisonConfig config_{.architectures = {"deep", "shallow"}, .seeds = 1};
};

TEST_F(Registered, ModelsAreSeededSavedAndLoaded) {
  const ModelSizes sizes{11, 8, 16, 1, 1, {{"scale", ".5"}}};
  const Tensor ids = Tensor::from<int32_t>({1, 5, 7}, {1, 3});
  const auto logits = [&](const auto& model) { return model->logits(ids).to_vector(); };
  const auto model = create_model("shallow", sizes, Device::cpu(), 3);
  EXPECT_EQ(logits(model), logits(create_model("shallow", sizes, Device::cpu(), 3)));
  EXPECT_NE(logits(model), logits(create_model("shallow", sizes, Device::cpu(), 4)));

  const std::string folder = (temp_.path() / "model").string();
  model->save(folder);
  EXPECT_EQ(logits(load_model(folder)), logits(model));
  EXPECT_EQ(load_model(folder)->architecture(), "shallow");
  temp_.write("model/config.json", create_model("deep", {11, 8, 16, 1, 1})->config_json());
  EXPECT_TRUE(throws<FormatError>([&] { load_model(folder); }, "is missing"));
}

TEST_F(Registered, BadNamesAndSettingsAreRefused) {
  for (const std::string name : {"gpt2", "deep", "", "a,b", "../up", "<b>"}) {
    EXPECT_TRUE(throws<ArgumentError>([&] { register_architecture<Mlp>(name, {}, 1); }, name));
  }
  EXPECT_EQ(architecture_names().back(), "deep");
  config_.sweeps = {{"scale", {"2", "big"}}};
  EXPECT_TRUE(throws<ArgumentError>([&] { compare(); }, "'big' is not"));
  EXPECT_FALSE(std::filesystem::exists(*config_.train.out));
}

TEST_F(Registered, ArchitecturesSeeTheSameBatchesAtOneSeed) {
  compare();
  const std::vector<int32_t> first = trained_ids["deep"];
  EXPECT_EQ(first.size(), 5 * 3 * 8);
  EXPECT_EQ(trained_ids["shallow"], first);
  config_.seeds = 2;
  compare();  // which trains the second seed alone
  EXPECT_EQ(trained_ids["deep"].size(), first.size());
  EXPECT_NE(trained_ids["deep"], first);
  EXPECT_EQ(trained_ids["shallow"], trained_ids["deep"]);
}

TEST_F(Registered, EachRunHasItsOwnPeakOfMemory) {
  const std::vector<ComparedVariant> variants = compare().variants();
  EXPECT_LT(variants[1].peak_bytes()->mean, variants[0].peak_bytes()->mean / 2);
}

TEST_F(Registered, AFailedRunSparesTheRestAndIsTriedAgain) {
  is_broken = true;
  {
    const Comparison comparison = compare();
    EXPECT_EQ(comparison.variants()[0].runs[0].problem, "it broke");
    EXPECT_EQ(comparison.count(Status::failed), 1);
    EXPECT_EQ(comparison.count(Status::finished), 1);
    EXPECT_TRUE(throws<ArgumentError>([&] { compare(); }, "another process"));
  }
  is_broken = false;
  EXPECT_EQ(compare().count(Status::finished), 2);
  EXPECT_FALSE(trained_ids.contains("shallow"));
}

TEST(Comparison, FolderNamesAreSafeAndDistinct) {
  EXPECT_EQ(train::run_folder_name("ddl-cc lr=0.01", 2), "ddl-cc,lr=0.01-seed2");
  std::map<std::string, int> uses;
  const std::string long_name(300, 'x');
  for (const std::string& name :
       std::vector<std::string>{"a", "A", "a b", "a,b", "a/b", "a\\b", "a_b", "..", "-f", "a:\n中",
                                long_name, long_name + "y"}) {
    const std::string folder = train::run_folder_name(name, 0);
    EXPECT_EQ(folder.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.=,~"), folder.npos);
    EXPECT_TRUE(folder.size() < 128 && folder[0] != '.' && folder[0] != '-') << folder;
    EXPECT_EQ(++uses[folder], 1) << folder;
  }
}

TEST(Report, AnyMetricThatNamesALayerIsMapped) {
  std::map<std::string, train::Series> metrics;
  for (const char* name : {"a<b/layer0", "a<b/layer10", "c/layer1/x", "c/layer1/y", "c/layers"}) {
    for (int step = 1; step <= 100; ++step) metrics[name].points.push_back({1.0 * step, 0.5});
  }
  metrics["lost/layer0"].points = {{1, NAN}};
  const std::string html = train::take_layer_plots(metrics);
  EXPECT_EQ(metrics.size(), 1);
  for (const char* text : {">a&#60;b<", ">layer 10<", ">c: x<", ">c: y<", "step 100: 0.5"}) {
    EXPECT_NE(html.find(text), html.npos) << text;
  }
  EXPECT_EQ(html.find("nan"), html.npos);
}

}  // namespace
}  // namespace weft
