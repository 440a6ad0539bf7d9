#include "weft/generate/analysis.h"

#include <algorithm>

#include "support/models.h"
#include "weft/generate/score.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::test {
namespace {

TEST(Analysis, AgreesWithSeparatePasses) {
  const auto model = tiny_gpt2(Device::cpu(), DType::f32, tiny_config(40));
  const std::vector<int32_t> ids = some_ids(40);
  const Analysis analysis = analyze(*model, ids, 3);
  EXPECT_TRUE(is_close(analysis.surprisals, Tensor::from(surprisals(*model, ids), {39}), 1e-4));
  const Tensor attention = model->attention_weights(Tensor::from(ids, {1, 40})).at(1);
  EXPECT_TRUE(is_close(analysis.attention.at(1), select(attention, 0, 0), 0));

  for (const int64_t at : {0, 31, 32, 39}) {
    std::vector<float> all = softmax(last_logits(*model, std::span(ids).first(at + 1))).to_vector();
    EXPECT_EQ(select(analysis.next_ids, 0, at).to_vector<int32_t>()[0],
              std::ranges::max_element(all) - all.begin());
    std::ranges::sort(all, std::greater());
    all.resize(3);
    EXPECT_TRUE(is_close(select(analysis.next_probabilities, 0, at), Tensor::from(all, {3}), 1e-4));
  }
}

TEST(Analysis, TakesOneTokenAndRefusesWhatCannotRun) {
  const auto model = tiny_gpt2(Device::cpu());
  const Analysis one = analyze(*model, some_ids(1), 1000);
  EXPECT_EQ(one.surprisals.numel(), 0);
  EXPECT_EQ(one.next_ids.shape(), (Shape{1, 67}));
  EXPECT_THROW(analyze(*model, {}), InputError);
  EXPECT_THROW(analyze(*model, some_ids(25)), InputError);
  EXPECT_THROW(analyze(*model, some_ids(2), 0), InputError);
}

}  // namespace
}  // namespace weft::test
