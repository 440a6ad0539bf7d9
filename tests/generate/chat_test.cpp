#include "weft/generate/chat.h"

#include "support/devices.h"
#include "support/models.h"
#include "weft/generate/generator.h"
#include "weft/text/tokenizer_training.h"

namespace weft::test {
namespace {

// A token for each of the 67 characters from '0' on. Nothing marks the end of a reply, so there
// is no stop string.
ChatTemplate tiny_template() {
  std::string characters;
  for (char c = '0'; characters.size() < 67; ++c) characters += c;
  const auto trainer = TokenizerTrainer::characters();
  trainer->add(characters);
  return {"{% for m in messages %}{{ m.content }}{{ ';' if m.role != 'assistant' }}{% endfor %}",
          trainer->finish()};
}

ChatConfig short_replies(int64_t tokens) {
  return {.generation = {.max_tokens = tokens, .end_ids = std::vector<int32_t>()}};
}

// A model that counts the tokens that it runs, and may lack a cache or fail.
struct Watched : LanguageModel {
  Watched(const Device& device, int64_t context)
      : inner(tiny_gpt2(device, DType::f32, tiny_config(context))), layout(inner->cache_layout()) {}

  int64_t context_length() const override { return inner->context_length(); }
  int64_t vocab_size() const override { return inner->vocab_size(); }
  Device device() const override { return inner->device(); }
  std::optional<KvLayout> cache_layout() const override { return layout; }
  Tensor logits(const Tensor& ids, const Tensor& mask) const override {
    return inner->logits(ids, mask);
  }
  Tensor next_logits(const Tensor& ids, KvCache* cache) const override {
    if (failing) throw DeviceError("lost");
    tokens_run += ids.numel();
    return inner->next_logits(ids, cache);
  }

  std::unique_ptr<Transformer> inner;
  std::optional<KvLayout> layout;
  bool failing = false;
  mutable int64_t tokens_run = 0;
};

// Its cache can go back only to the start of a page. It sees the tokens that the cache holds.
struct WithHistory : Watched {
  WithHistory() : Watched(Device::cpu(), 128) { layout->history_widths = {4}; }

  Tensor next_logits(const Tensor& ids, KvCache* cache) const override {
    seen.resize(cache->length());
    for (const int32_t id : ids.to_vector<int32_t>()) seen.push_back(id);
    cache->begin_step(ids.numel());
    cache->end_step();
    return inner->next_logits(Tensor::from(seen, {1, std::ssize(seen)}), nullptr);
  }

  mutable std::vector<int32_t> seen;
};

void expect_as_fresh(const Watched& model, const ChatReply& reply) {
  const GenerationResult fresh =
      generate(*model.inner, reply.prompt, short_replies(std::ssize(reply.tokens)).generation);
  EXPECT_EQ(reply.tokens, std::vector(fresh.tokens.begin() + fresh.prompt_len, fresh.tokens.end()));
}

class ChatOnDevice : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(ChatOnDevice);

TEST(Chat, AReplyMayHaveSettingsOfItsOwn) {
  const Watched model(Device::cpu(), 64);
  ChatSession chat(model, tiny_template(), short_replies(6));
  GenerationConfig sampled = short_replies(9).generation;
  sampled.sampling = Sampling{.temperature = 2};
  sampled.seed = 5;
  chat.ask("ab");
  chat.send("c", sampled);
  while (!chat.done()) chat.step();
  const GenerationResult fresh = generate(*model.inner, chat.reply().prompt, sampled);
  EXPECT_EQ(chat.reply().tokens, std::vector(fresh.tokens.end() - 9, fresh.tokens.end()));

  EXPECT_THROW(chat.send("d", {.max_tokens = -1}), GenerationError);
  EXPECT_EQ(chat.ask("d").tokens.size(), 6);
  expect_as_fresh(model, chat.reply());
}

TEST(Chat, APromptCanBeRunAFewTokensAtATime) {
  const Watched model(Device::cpu(), 64);
  ChatSession chat(model, tiny_template(), short_replies(4));
  chat.send("abcdefghij");
  EXPECT_TRUE(chat.prefill(4) && chat.prefill(4));
  EXPECT_FALSE(chat.prefill(4));
  EXPECT_EQ(model.tokens_run, 8);
  while (!chat.done()) chat.step();
  expect_as_fresh(model, chat.reply());

  TextGenerator generator(model, chat.reply().prompt, short_replies(4).generation);
  EXPECT_TRUE(generator.prefill(5));
  EXPECT_EQ(generator.step().step.token_id, chat.reply().tokens[0]);
  EXPECT_FALSE(generator.prefill(1));
  EXPECT_EQ(generator.step().step.token_id, chat.reply().tokens[1]);
}

TEST_P(ChatOnDevice, AKeptCacheGivesTheSameReplies) {
  const Watched model(device(), 300);
  ChatSession chat(model, tiny_template(), short_replies(6));
  expect_as_fresh(model, chat.ask("abc"));

  chat.send("de");  // stopped while a GPU is running ahead
  while (chat.reply().tokens.size() < 2) chat.step();
  chat.stop();
  EXPECT_EQ(chat.reply().cached_tokens, 4 + 5);
  EXPECT_EQ(chat.reply().finish_reason, FinishReason::stop);
  expect_as_fresh(model, chat.ask("f"));
  EXPECT_EQ(chat.messages().size(), 6);

  chat.clear();
  expect_as_fresh(model, chat.ask("abd"));
  EXPECT_EQ(chat.reply().cached_tokens, 2);
}

TEST(Chat, RunsOnlyNewTokens) {
  Watched model(Device::cpu(), 64);
  ChatSession chat(model, tiny_template(), short_replies(5));
  chat.ask("abc");
  const ChatReply& reply = chat.ask("defg");
  EXPECT_EQ(model.tokens_run, std::ssize(reply.prompt) + 4);
}

TEST(Chat, AsksTheCacheHowMuchItKept) {
  const WithHistory model;
  ChatSession chat(model, tiny_template(), short_replies(3));
  chat.ask(std::string(70, 'a') + "bb");
  chat.clear();
  expect_as_fresh(model, chat.ask(std::string(70, 'a') + "cc"));
  EXPECT_EQ(chat.reply().cached_tokens, KvPool::page_size);
}

TEST(Chat, WorksWithoutACache) {
  Watched model(Device::cpu(), 600);
  model.layout.reset();
  ChatSession chat(model, tiny_template(), short_replies(2));
  chat.ask("abc");
  expect_as_fresh(model, chat.ask(std::string(520, 'd')));
  EXPECT_EQ(chat.reply().cached_tokens, 0);
}

TEST(Chat, ALongPromptCanBeStoppedAndAFailureLosesOnlyItsTurn) {
  Watched model(Device::cpu(), 600);
  ChatSession chat(model, tiny_template(), short_replies(3));
  const std::string text(520, 'a');
  chat.send(text);
  EXPECT_THROW(chat.send("b"), ArgumentError);
  chat.step();
  chat.stop();
  EXPECT_TRUE(chat.messages().empty());
  expect_as_fresh(model, chat.ask(text));
  EXPECT_EQ(chat.reply().cached_tokens, 512);

  model.failing = true;
  EXPECT_THROW(chat.ask("b"), DeviceError);
  model.failing = false;
  expect_as_fresh(model, chat.ask("c"));
  EXPECT_EQ(chat.messages().size(), 4);
}

TEST(Chat, DropsTheOldestTurnsAndKeepsTheSystemPrompt) {
  const Watched model(Device::cpu(), 64);
  ChatConfig config = short_replies(4);
  config.system = "he";
  config.generation.context = 40;
  ChatSession chat(model, tiny_template(), config);
  for (const char* text : {"aa", "bb", "cc", "dd", "ee"})
    EXPECT_EQ(chat.ask(text).dropped_turns, 0);
  expect_as_fresh(model, chat.ask("ff"));
  EXPECT_EQ(chat.reply().dropped_turns, 3);
  const std::vector<ChatMessage> before = chat.messages();
  EXPECT_EQ(before[0], (ChatMessage{"system", "he"}));
  EXPECT_EQ(before[1], (ChatMessage{"user", "dd"}));

  EXPECT_THROW(chat.ask(std::string(36, 'a')), GenerationError);
  EXPECT_EQ(chat.messages(), before);
  EXPECT_EQ(chat.ask(std::string(35, 'a')).tokens.size(), 1);
  EXPECT_EQ(chat.reply().finish_reason, FinishReason::length);
}

}  // namespace
}  // namespace weft::test
