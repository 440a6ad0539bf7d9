// The C++ jobs. Their threads are held at a gate, so a call that waited for one would hang.
#include <chrono>
#include <ctime>
#include <semaphore>
#include <thread>

#include "c_api/tiny_model.h"
#include "weft/generate/generator.h"
#include "weft/generate/job.h"

namespace weft::test {
namespace {

class Gate {
 public:
  /// On the job's thread.
  void pass() {
    ++passes;
    if (is_open_) return;
    arrived_.release();
    allowed_.acquire();
  }
  void await_arrival() { arrived_.acquire(); }
  void allow_one() { allowed_.release(); }
  void open() {
    is_open_ = true;
    allow_one();
  }

  std::atomic<int> passes = 0;

 private:
  std::atomic<bool> is_open_ = false;
  std::counting_semaphore<> arrived_{0}, allowed_{0};
};

/// Each pass, and the destructor, stop at the gate.
struct GatedModel : LanguageModel {
  explicit GatedModel(Gate& at) : gate(at) {}
  ~GatedModel() override { gate.pass(); }

  int64_t context_length() const override { return inner->context_length(); }
  int64_t vocab_size() const override { return inner->vocab_size(); }
  std::optional<KvLayout> cache_layout() const override { return inner->cache_layout(); }
  Tensor logits(const Tensor& ids, const Tensor& mask) const override {
    return inner->logits(ids, mask);
  }
  Tensor next_logits(const Tensor& ids, KvCache* cache) const override {
    gate.pass();
    if (gate.passes == failing_pass) throw DeviceError("lost");
    return inner->next_logits(ids, cache);
  }

  Gate& gate;
  int failing_pass = 0;
  std::unique_ptr<Transformer> inner = tiny_gpt2(Device::cpu(), DType::f32, tiny_config(2048));
};

class GatedSource : public ByteSource {
 public:
  GatedSource(std::shared_ptr<const ByteSource> source, Gate& gate)
      : ByteSource("gated", source->size()), source_(std::move(source)), gate_(gate) {}

 private:
  void read_range(uint64_t offset, std::span<std::byte> destination) const override {
    gate_.pass();
    source_->read(offset, destination);
  }

  std::shared_ptr<const ByteSource> source_;
  Gate& gate_;
};

class Jobs : public testing::Test {
 protected:
  void TearDown() override {
    gate.open();
    wait_for_cleanup();
  }

  static TextUpdate all_of(TextJob job) {
    job.wait();
    return job.poll();
  }

  Gate gate;
  std::shared_ptr<GatedModel> model = std::make_shared<GatedModel>(gate);
  LoadedModel loaded{model, tiny_tokenizer(), joining_template};
};

TEST_F(Jobs, PollingGivesWhatIsThere) {
  const GenerationConfig config{.max_tokens = 5};
  const GenerationResult expected = generate(*model->inner, *loaded.tokenizer, "abc", config);
  TextJob job = start_generating(loaded, "abc", config);
  gate.await_arrival();
  EXPECT_TRUE(job.poll().tokens.empty());
  gate.allow_one();
  gate.await_arrival();
  const TextUpdate first = job.poll();
  EXPECT_EQ(first.tokens, std::vector{expected.tokens[3]});
  EXPECT_FALSE(first.finish_reason || job.done());

  gate.open();
  const TextUpdate rest = all_of(std::move(job));
  EXPECT_EQ("abc" + first.text.content + rest.text.content, expected.text);
  EXPECT_EQ(rest.finish_reason, FinishReason::length);
}

TEST_F(Jobs, CancellingEndsALongPrefillAfterOnePass) {
  TextJob job = start_generating(loaded, some_ids(2000));
  gate.await_arrival();
  job.cancel();
  EXPECT_FALSE(job.done());
  gate.open();
  const TextUpdate update = job.next();
  EXPECT_TRUE(update.cancelled && update.tokens.empty());
  EXPECT_EQ(gate.passes, 1);
}

TEST_F(Jobs, NoDestructorWaits) {
  const std::weak_ptr<GatedModel> watched = model;
  {
    BackgroundChat chat(loaded);
    const TextJob reply = chat.send("abc");
    gate.await_arrival();
    model.reset();
    loaded = {};
  }
  EXPECT_FALSE(watched.expired());
  gate.allow_one();
  gate.await_arrival();  // at the model's destructor, on another thread
  EXPECT_TRUE(watched.expired());
}

TEST_F(Jobs, AnErrorFollowsTheTokensBeforeIt) {
  model->failing_pass = 3;
  gate.open();
  TextJob job = start_generating(loaded, "abc");
  job.wait();
  const TextUpdate update = job.poll();
  EXPECT_EQ(update.tokens.size(), 2);
  EXPECT_FALSE(update.finish_reason);
  EXPECT_THROW(job.poll(), DeviceError);
  EXPECT_THROW(job.next(), DeviceError);
}

TEST_F(Jobs, RepliesKeepTheirOrder) {
  const ChatConfig config{.system = "S", .generation = {.max_tokens = 4}};
  ChatSession session(*model->inner, {joining_template, *loaded.tokenizer}, config);
  BackgroundChat chat(loaded, config);
  TextJob first = chat.send("abc");
  gate.await_arrival();
  chat.send("dropped");
  TextJob second = chat.send("def");
  chat.clear();
  TextJob third = chat.send("def");
  gate.open();
  EXPECT_EQ(all_of(std::move(first)).tokens, session.ask("abc").tokens);
  EXPECT_EQ(all_of(std::move(second)).text, session.ask("def").text);
  session.clear();
  EXPECT_EQ(all_of(std::move(third)).tokens, session.ask("def").tokens);
}

TEST_F(Jobs, ALoadReportsProgressAndCanBeCancelled) {
  const TempDir folder;
  model->inner->save(folder.path());
  const auto saved = ModelFiles::from_path(folder.path());
  const auto weights = std::make_shared<GatedSource>(saved->open("model.safetensors"), gate);
  LoadJob job = start_loading(
      ModelFiles::from_sources(
          "gated", {{"config.json", saved->open("config.json")}, {"model.safetensors", weights}}),
      {Device::cpu()});
  for (gate.await_arrival(); job.progress().loaded < 0.03; gate.await_arrival()) gate.allow_one();
  EXPECT_FALSE(job.take());
  job.cancel();
  const int reads = gate.passes;
  gate.open();
  job.wait();
  EXPECT_FALSE(job.take());
  EXPECT_EQ(gate.passes, reads);
  EXPECT_EQ(weights.use_count(), 1);
}

TEST_F(Jobs, NoThreadSpinsWhileIdle) {
  set_cpu_threads(4);
  const TextJob job = start_generating(loaded, some_ids(600));
  gate.await_arrival();
  gate.allow_one();
  gate.await_arrival();
  const std::clock_t before = std::clock();  // CPU time, which a busy machine does not add to
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 50);
  set_cpu_threads(0);
}

}  // namespace
}  // namespace weft::test
