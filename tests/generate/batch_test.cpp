#include "weft/generate/batch.h"

#include <algorithm>
#include <map>
#include <random>

#include "generate/page_allocator.h"
#include "support/devices.h"
#include "support/watched_model.h"
#include "weft/generate/generator.h"
#include "weft/generate/score.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

using Ids = std::vector<int32_t>;
using Replies = std::map<RequestId, std::vector<BatchEvent>>;

void step_into(BatchGenerator& batch, Replies& replies) {
  for (const BatchEvent& event : batch.step()) replies[event.request].push_back(event);
}

Replies finish(BatchGenerator& batch, Replies replies = {}) {
  while (!batch.done()) step_into(batch, replies);
  EXPECT_EQ(batch.status().free_cache_tokens, batch.status().cache_tokens);
  return replies;
}

Ids tokens_of(const std::vector<BatchEvent>& events) {
  Ids tokens;
  for (const BatchEvent& event : events) {
    if (event.error) std::rethrow_exception(event.error);
    tokens.push_back(event.step->token_id);
  }
  return tokens;
}

// What generate() continues the prompt with.
Ids alone(const LanguageModel& model, const BatchRequest& request) {
  const Ids all = generate(model, request.prompt, request.config).tokens;
  return {all.begin() + std::ssize(request.prompt), all.end()};
}

std::vector<std::string> cpu_and_one_gpu() {
  std::vector<std::string> forms = device_forms();
  forms.resize(std::min<size_t>(forms.size(), 2));
  return forms;
}

class Batch : public DeviceTest {};
WEFT_ON_FORMS(Batch, cpu_and_one_gpu());

TEST_P(Batch, RequestsThatJoinShareAndLeaveGiveWhatTheyGiveAlone) {
  const auto model = tiny_gpt2(device(), DType::f32, tiny_config(200));
  const auto reference = tiny_gpt2(Device::cpu(), DType::f32, tiny_config(200));
  BatchGenerator batch(*model, {.max_running = 5, .cache_tokens = 640, .prefill_chunk = 50});
  std::mt19937 random(1);
  const auto below = [&](int bound) { return static_cast<int32_t>(random() % bound); };
  std::map<RequestId, BatchRequest> requests;
  std::map<RequestId, size_t> cancelled_after;
  Replies replies;
  for (int i = 0; i < (device().is_cpu() ? 120 : 16); ++i) {
    BatchRequest request{some_ids(below(3) * 64 + below(2)), {.max_tokens = 1 + below(24)}};
    for (int n = below(9); n > 0 || request.prompt.empty(); --n)
      request.prompt.push_back(below(67));
    if (below(2) == 0) request.config.sampling = Sampling{.top_k = 20, .top_p = 0.9};
    if (below(3) == 0) request.config.repetition_penalty = 1.3;
    request.config.seed = i;
    request.config.end_ids = {below(67)};
    const RequestId id = batch.submit(request);
    requests[id] = request;
    for (int n = below(3); n > 0; --n) step_into(batch, replies);
    if (i % 4 == 0) batch.poll();
    if (const RequestId victim = id - below(4); below(5) == 0 && requests.contains(victim)) {
      batch.cancel(victim);
      cancelled_after[victim] = replies[victim].size();
    }
  }
  replies = finish(batch, replies);

  int64_t cached_tokens = 0;
  for (const auto& [id, request] : requests) {
    Ids expected = alone(*reference, request);
    if (cancelled_after.contains(id)) {
      expected.resize(cancelled_after[id]);
    } else {
      EXPECT_TRUE(replies[id].back().is_last());
      cached_tokens += replies[id].back().cached_tokens;
    }
    EXPECT_EQ(tokens_of(replies[id]), expected) << id;
  }
  EXPECT_GT(cached_tokens, 0);
}

TEST_P(Batch, OffsetsAndLogprobsFollowTheirDefinitions) {
  const auto model = tiny_gpt2(device(), DType::f32, tiny_config(200));
  const auto reference = tiny_gpt2(Device::cpu(), DType::f32, tiny_config(200));
  const BatchRequest plain{{9}, {.max_tokens = 14}};
  const BatchRequest request{.prompt = some_ids(3),
                             .config = {.max_tokens = 12},
                             .offsets = {{{4, 6.F}, {7, 5.F}}, 0.75F, 1.5F},
                             .logprobs = 3};
  BatchGenerator batch(*model, {.max_running = 5});
  batch.submit({{1}, {.max_tokens = 4}});  // whose row the last then moves to
  const RequestId plain_id = batch.submit(plain), id = batch.submit(request);
  Replies replies = finish(batch);
  EXPECT_EQ(tokens_of(replies[plain_id]), alone(*reference, plain));

  Ids tokens = request.prompt;
  std::map<int32_t, int> counts;
  for (const BatchEvent& event : replies[id]) {
    std::vector<float> logprobs = log_softmax(last_logits(*reference, tokens)).to_vector();
    std::vector<float> scores = logprobs;
    for (const auto& [token, bias] : request.offsets.bias) scores[token] += bias;
    for (const auto& [token, count] : counts) scores[token] -= 0.75F + 1.5F * count;
    const int32_t token = event.step->token_id;
    EXPECT_EQ(token, std::ranges::max_element(scores) - scores.begin());
    EXPECT_NEAR(event.logprob, logprobs[token], 1e-3);
    ASSERT_EQ(event.top_logprobs.size(), 3);
    for (const TokenLogprob& top : event.top_logprobs) {
      EXPECT_EQ(top.token_id, std::ranges::max_element(logprobs) - logprobs.begin());
      EXPECT_NEAR(top.logprob, std::exchange(logprobs[top.token_id], -1e9F), 1e-3);
    }
    tokens.push_back(token);
    ++counts[token];
  }
  EXPECT_GT(counts[4], 1);
}

TEST_P(Batch, SteadyDecodingUploadsAndAllocatesNothing) {
  const auto model = tiny_gpt2(device(), DType::f32, tiny_config(200));
  BatchGenerator batch(*model, {.max_running = 5});
  for (const int32_t id : {1, 2, 3}) batch.submit({{id}, {.max_tokens = 40}});
  for (int i = 0; i < 8; ++i) batch.step();
  const DeviceCounters before = device().counters();
  for (int i = 0; i < 10; ++i) EXPECT_EQ(batch.step().size(), 3);
  const DeviceCounters after = device().counters();
  EXPECT_EQ(after.bytes_uploaded, before.bytes_uploaded);
  EXPECT_EQ(after.bytes_reserved, before.bytes_reserved);
  EXPECT_LE(after.submits - before.submits, 10);
  EXPECT_LE(after.bytes_downloaded - before.bytes_downloaded, 10 * 3 * 16);
}

TEST(Batching, AFullCachePausesTheNewestRequestAndLosesNothing) {
  const auto model = tiny_gpt2(Device::cpu(), DType::f32, tiny_config(400));
  const auto request = [](int32_t id) {
    return BatchRequest{{id},
                        {.max_tokens = 500,
                         .sampling = Sampling{.top_k = 4},
                         .repetition_penalty = 1.1,
                         .seed = id},
                        {.presence_penalty = 0.5F, .frequency_penalty = 0.01F}};
  };
  BatchGenerator roomy(*model), tight(*model, {.cache_tokens = 700});
  for (const int32_t id : {1, 2, 3}) {
    roomy.submit(request(id));
    tight.submit(request(id));
  }
  Replies replies;
  for (int i = 0; i < 5; ++i) step_into(tight, replies);
  EXPECT_EQ(tight.status().running, 2);
  while (replies[1].size() < 398) step_into(tight, replies);
  EXPECT_EQ(tight.status().running, 1);
  replies = finish(tight, replies);
  for (const auto& [id, events] : finish(roomy)) {
    EXPECT_EQ(events.size(), 399);
    EXPECT_EQ(replies[id].back().finish_reason, FinishReason::length);
    EXPECT_EQ(tokens_of(replies[id]), tokens_of(events)) << id;
  }
}

TEST(Batching, PromptsReuseWholePagesAndLetOthersRun) {
  const auto model = tiny_gpt2(Device::cpu(), DType::f32, tiny_config(400));
  BatchGenerator batch(*model, {.prefill_chunk = 32});
  Replies replies;
  const RequestId running = batch.submit({{1}, {.max_tokens = 130}});
  step_into(batch, replies);
  const RequestId first = batch.submit({some_ids(320), {.max_tokens = 1}});
  const RequestId together = batch.submit({some_ids(200), {.max_tokens = 1}});
  const RequestId whole = batch.submit({some_ids(128), {.max_tokens = 1}});
  while (!replies.contains(first)) step_into(batch, replies);
  EXPECT_EQ(replies[running].size(), 1 + 320 / 32);
  replies = finish(batch, replies);
  EXPECT_EQ(replies[first][0].cached_tokens, 0);
  EXPECT_EQ(replies[together][0].cached_tokens, 192);
  EXPECT_EQ(replies[whole][0].cached_tokens, 64);

  BatchRequest next_turn{tokens_of(replies[running]), {.max_tokens = 5}};
  next_turn.prompt.insert(next_turn.prompt.begin(), 1);
  const RequestId id = batch.submit(next_turn);
  replies = finish(batch);
  EXPECT_EQ(replies[id][0].cached_tokens, 128);
  EXPECT_EQ(tokens_of(replies[id]), alone(*model, next_turn));
}

TEST(Batching, SeededRequestsRepeatBitForBitOnTheCpu) {
  const auto model = tiny_gpt2(Device::cpu(), DType::f16, tiny_config(200));
  BatchGenerator batch(*model, {.prefill_chunk = 64});
  std::map<RequestId, BatchRequest> requests;
  for (int i = 0; i < 20; ++i) {
    const BatchRequest request{some_ids(60 + i),
                               {.max_tokens = 24, .sampling = Sampling(), .seed = i}};
    requests[batch.submit(request)] = request;
  }
  for (const auto& [id, events] : finish(batch)) {
    std::vector<GenerationStep> steps;
    steps.reserve(events.size());
    for (const BatchEvent& event : events) steps.push_back(*event.step);
    EXPECT_EQ(steps, generate(*model, requests[id].prompt, requests[id].config).steps) << id;
  }
}

TEST(Batching, OneRequestsFailureSparesTheOthers) {
  const WatchedModel model([](int64_t tokens) {
    if (tokens == 13) throw OutOfMemoryError("unlucky");
  });
  BatchGenerator batch(model);
  const BatchRequest good{some_ids(5), {.max_tokens = 6}};
  const RequestId before = batch.submit(good), bad = batch.submit({some_ids(13)});
  const RequestId after = batch.submit(good), empty = batch.submit({{1}, {.max_tokens = 0}});
  Replies replies = finish(batch);
  EXPECT_THROW(tokens_of(replies[bad]), OutOfMemoryError);
  EXPECT_EQ(tokens_of(replies[before]), alone(model, good));
  EXPECT_EQ(tokens_of(replies[after]), alone(model, good));
  EXPECT_EQ(replies[empty].at(0).finish_reason, FinishReason::length);
}

TEST(Batching, RefusesWhatCannotRun) {
  const Gpt2 model(tiny_config());
  EXPECT_THROW(BatchGenerator(model, {.max_running = 0}), ArgumentError);
  EXPECT_THROW(BatchGenerator(model, {.cache_tokens = 23}), ArgumentError);
  BatchGenerator batch(model);
  EXPECT_TRUE(throws<GenerationError>([&] { batch.submit({some_ids(30)}); },
                                      "30 tokens, and the context of 24"));
  EXPECT_THROW(batch.submit({}), GenerationError);
  EXPECT_THROW(batch.submit({{67}}), IndexError);
  EXPECT_THROW(batch.check({{1}, {.stop = {"."}}}), GenerationError);
  EXPECT_THROW(batch.check({.prompt = {1}, .offsets = {{{67, 1.F}}}}), IndexError);
  EXPECT_THROW(batch.check({.prompt = {1}, .logprobs = -1}), ArgumentError);
  EXPECT_TRUE(batch.done());
}

TEST(PageAllocator, KeepsIdlePagesUntilTheOldestAreNeeded) {
  PageAllocator pages(4);
  const Ids ones(128, 1), twos(64, 2);
  const auto found = [&](const Ids& tokens, int64_t count) {
    PageLease lease = *pages.lease(tokens, count);
    const int64_t shared = lease.published;
    pages.publish(lease, tokens);
    pages.release(lease);
    return shared;
  };
  EXPECT_EQ(found(ones, 2), 0);
  EXPECT_EQ(found(twos, 1), 0);
  EXPECT_EQ(found({}, 2), 0);  // takes the unused page, and the end of the ones
  EXPECT_EQ(found(twos, 1), 1);
  EXPECT_EQ(found(ones, 2), 1);

  Ids same_page_later = twos;
  same_page_later.resize(128, 1);
  EXPECT_EQ(found(same_page_later, 2), 1);

  const PageLease held = *pages.lease(ones, 3);
  EXPECT_FALSE(pages.lease(twos, 2));
  EXPECT_EQ(pages.lease(ones, 3)->pages[1], held.pages[1]);
  EXPECT_EQ(pages.available(), 0);
}

}  // namespace
}  // namespace weft::test
