// What docs/reliability.md says that threads may share.
#include <algorithm>
#include <future>

#include "support/devices.h"
#include "support/models.h"
#include "weft/generate/generator.h"
#include "weft/io/safetensors.h"
#include "weft/ops.h"
#include "weft/random.h"
#include "weft/text/chat_template.h"
#include "weft/text/tokenizer_training.h"

namespace weft::test {
namespace {

/// `work(i)` must give on four threads at once what it gave alone.
template <class Work>
void expect_same_on_threads(const Work& work) {
  constexpr int threads = 4, rounds = 5;
  std::vector<decltype(work(0))> lone;
  lone.reserve(threads);
  for (int i = 0; i < threads; ++i) lone.push_back(work(i));
  std::vector<std::future<void>> running;
  running.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    running.push_back(std::async(std::launch::async, [&, i] {
      for (int round = 0; round < rounds; ++round) EXPECT_EQ(work(i), lone[i]);
    }));
  }
  for (std::future<void>& thread : running) thread.get();
}

std::vector<std::string> forms_for_threads() {
  std::vector<std::string> forms = device_forms();
  forms.resize(std::min<size_t>(forms.size(), 2));
  return forms;
}

class Threads : public DeviceTest {};
WEFT_ON_FORMS(Threads, forms_for_threads());

TEST_P(Threads, ShareADeviceAndTensorsThatNoneChanges) {
  const Device shared = device();
  const Tensor x = random_tensor({64, 64}, 1, shared);
  expect_same_on_threads([&](int i) {
    const Generator own(i, shared);
    const GeneratorScope drawing(own);
    const Tensor weight = set_requires_grad(normal({64, 64}, 0, 1, DType::f32, shared));
    backward(sum(tanh(matmul(x, weight))));
    return grad(weight).to_vector();
  });
}

TEST_P(Threads, ShareAModel) {
  const auto model = tiny_gpt2(device());
  expect_same_on_threads([&](int i) {
    const GenerationConfig config{.max_tokens = 8, .sampling = Sampling{}, .seed = i};
    return generate(*model, some_ids(3 + i), config).tokens;
  });
}

TEST(SharedText, ThreadsShareATokenizerATemplateAndAFile) {
  const auto trainer = TokenizerTrainer::bpe({.vocab_size = 270});
  trainer->add("the cat sat on the mat, and the cat ran");
  const ChatTemplate chat("{% for m in messages %}{{ m.content | upper }}{% endfor %}",
                          trainer->finish());
  expect_same_on_threads([&](int i) {
    const std::vector<ChatMessage> messages(100 + i, {"user", "the cat sat"});
    return chat.tokenizer().decode(chat.encode(messages));
  });

  const TempDir folder;
  save_tiny_gpt2(folder.path(), tiny_config());
  const Safetensors file(folder.path() / "model.safetensors");
  expect_same_on_threads([&](int i) { return file.read(file.tensors()[i].name).to_vector(); });
}

}  // namespace
}  // namespace weft::test
