#include "weft/c_api.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <thread>

#include "c_api/tiny_model.h"
#include "support/devices.h"
#include "weft/generate/generator.h"
#include "weft/log.h"
#include "weft/nn.h"

namespace weft::test {
namespace {

testing::AssertionResult fails(weft_status status, weft_status expected, const std::string& text) {
  const std::string error = weft_last_error();
  if (status == expected && error.find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << status << " " << error;
}

struct Outcome {
  std::vector<int32_t> tokens;
  std::string text;
  int32_t finish_reason = 0;
  weft_status status = WEFT_OK;
};

Outcome finish(weft_job* job) {
  Outcome outcome;
  const weft_update* update = nullptr;
  do {
    outcome.status = weft_job_wait(job, &update);
    outcome.tokens.insert(outcome.tokens.end(), update->tokens,
                          update->tokens + update->token_count);
    outcome.text += update->text;
  } while (update->done == 0);
  outcome.finish_reason = update->finish_reason;
  weft_job_free(job);
  return outcome;
}

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    // Its table of positions is large enough to be borrowed.
    save_tiny_gpt2(folder.path(), tiny_config(600));
    tiny_tokenizer().save(folder.path());
    ASSERT_EQ(weft_device_open("cpu", &cpu), WEFT_OK);
    loading = {.struct_size = sizeof loading, .device = cpu, .weights = WEFT_WEIGHTS_F32};
    ASSERT_EQ(weft_model_load(folder.path().string().c_str(), &loading, &model), WEFT_OK);
  }
  void TearDown() override {
    weft_device_free(cpu);
    weft_model_free(model);
    weft_wait_for_cleanup();
  }

  Outcome continue_abc(const weft_model* with) const {
    weft_job* job = nullptr;
    EXPECT_EQ(weft_generate(with, "abc", &options, &job), WEFT_OK) << weft_last_error();
    return finish(job);
  }

  TempDir folder;
  weft_device* cpu = nullptr;
  weft_model* model = nullptr;
  weft_load_options loading{};
  weft_generate_options options{.struct_size = sizeof options, .max_tokens = 8};
};

TEST_F(CApi, OptionsMeanWhatTheyDoInCpp) {
  options = {sizeof options, 30, 20, 1.5, 9, 0.9, 0.01, 1.2, /*seed=*/0, /*use_seed=*/1};
  const GenerationResult expected =
      generate(*load_model(folder.path().string(), {.dtype = DType::f32}), tiny_tokenizer(), "abc",
               {30, Sampling{1.5, 9, 0.9, 0.01}, 1.2, 0, {}, {}, 20});
  const Outcome sampled = continue_abc(model);
  EXPECT_EQ("abc" + sampled.text, expected.text);
  EXPECT_EQ(sampled.finish_reason, WEFT_FINISH_LENGTH);

  const std::string stop = sampled.text.substr(5, 3);
  const char* const stops[] = {stop.c_str()};
  options.stop = stops;
  options.stop_count = 1;
  const Outcome stopped = continue_abc(model);
  EXPECT_EQ(stopped.text, sampled.text.substr(0, sampled.text.find(stop)));
  EXPECT_EQ(stopped.finish_reason, WEFT_FINISH_STOP);
}

TEST_F(CApi, OptionsMayBeOlderOrNewer) {
  options.struct_size = offsetof(weft_generate_options, context);
  options.temperature = -1;  // past the end of what an older program knows
  EXPECT_EQ(continue_abc(model).tokens.size(), 8);

  struct {
    weft_generate_options known;
    int64_t added;
  } newer{{.struct_size = sizeof newer, .max_tokens = 3}, 0};
  weft_job* job = nullptr;
  ASSERT_EQ(weft_generate(model, "a", &newer.known, &job), WEFT_OK);
  EXPECT_EQ(finish(job).tokens.size(), 3);
  newer.added = 1;
  EXPECT_TRUE(
      fails(weft_generate(model, "a", &newer.known, &job), WEFT_ERROR_UNSUPPORTED, "lacks"));
  EXPECT_EQ(job, nullptr);
  options.struct_size = 0;
  EXPECT_TRUE(fails(weft_generate(model, "a", &options, &job), WEFT_ERROR_ARGUMENT, "struct_size"));
}

TEST_F(CApi, MemoryIsReleasedOnceItIsNotNeeded) {
  const std::array names = {"config.json", "tokenizer.json", "model.safetensors"};
  std::array<std::string, 3> bytes;
  std::array<weft_file, 3> files{};
  std::atomic<int> releases = 0;
  loading.user_data = &releases;
  loading.release = [](void* count) { ++*static_cast<std::atomic<int>*>(count); };
  for (const int borrow : {0, 1}) {
    for (size_t i = 0; i < 3; ++i) {
      bytes[i] = read_file(folder.path() / names[i]);
      files[i] = {names[i], bytes[i].data(), bytes[i].size()};
    }
    loading.borrow = borrow;
    releases = 0;
    weft_job* job = nullptr;
    weft_model* from_memory = nullptr;
    const weft_update* update = nullptr;
    ASSERT_EQ(weft_model_start_load_memory(files.data(), 3, &loading, &job), WEFT_OK);
    ASSERT_EQ(weft_job_wait(job, &update), WEFT_OK) << weft_last_error();
    EXPECT_EQ(update->progress, 1);
    ASSERT_EQ(weft_job_take_model(job, &from_memory), WEFT_OK);
    weft_job_free(job);
    EXPECT_EQ(releases, 1 - borrow);
    const Outcome expected = continue_abc(model);
    EXPECT_EQ(continue_abc(from_memory).tokens, expected.tokens);
    EXPECT_EQ(bytes[2], read_file(folder.path() / names[2]));

    std::ranges::fill(bytes[2], 0);
    EXPECT_EQ(continue_abc(from_memory).tokens == expected.tokens, borrow == 0);
    weft_model_free(from_memory);
    weft_wait_for_cleanup();
    EXPECT_EQ(releases, 1);
  }
  weft_model* none = nullptr;
  EXPECT_TRUE(fails(weft_model_load_memory(files.data(), 3, &loading, &none), WEFT_ERROR_FORMAT,
                    "model.safetensors"));
  EXPECT_EQ(weft_model_load_memory(nullptr, 3, &loading, &none), WEFT_ERROR_ARGUMENT);
  EXPECT_EQ(releases, 3);
}

TEST_F(CApi, TokensGoThroughTheCallersBuffers) {
  std::array<int32_t, 3> ids{};
  std::array<char, 4> text{'x', 'x', 'x', 'x'};
  size_t count = 0;
  EXPECT_EQ(weft_tokenize(model, "0a1", 3, 0, nullptr, 0, &count), WEFT_OK);
  EXPECT_EQ(count, 3);
  EXPECT_EQ(weft_tokenize(model, "0a1", 3, 0, ids.data(), 2, &count), WEFT_ERROR_TOO_SMALL);
  EXPECT_EQ(weft_tokenize(model, "0a1", 3, 0, ids.data(), 3, &count), WEFT_OK);
  EXPECT_TRUE(std::ranges::equal(ids, tiny_tokenizer().encode("0a1")));
  EXPECT_EQ(weft_detokenize(model, ids.data(), 3, 0, text.data(), 3, &count), WEFT_ERROR_TOO_SMALL);
  EXPECT_EQ(weft_detokenize(model, ids.data(), 3, 0, text.data(), 4, &count), WEFT_OK);
  EXPECT_STREQ(text.data(), "0a1");
}

TEST_F(CApi, HandlesMayBeFreedInAnyOrder) {
  std::array order = {0, 1, 2, 3};
  const weft_chat_options chatting{.struct_size = sizeof chatting,
                                   .chat_template = joining_template};
  std::optional<std::vector<int32_t>> expected;
  do {
    weft_device* device = nullptr;
    weft_model* own = nullptr;
    weft_chat* chat = nullptr;
    weft_job *kept = nullptr, *dropped = nullptr;
    ASSERT_EQ(weft_device_open("cpu", &device), WEFT_OK);
    loading.device = device;
    ASSERT_EQ(weft_model_load(folder.path().string().c_str(), &loading, &own), WEFT_OK);
    ASSERT_EQ(weft_chat_create(own, &chatting, &chat), WEFT_OK);
    ASSERT_EQ(weft_chat_send(chat, "abc", &options, &kept), WEFT_OK);
    ASSERT_EQ(weft_chat_send(chat, "def", nullptr, &dropped), WEFT_OK);
    for (const int handle : order) {
      if (handle == 0) weft_device_free(device);
      if (handle == 1) weft_model_free(own);
      if (handle == 2) weft_chat_free(chat);
      if (handle == 3) weft_job_free(dropped);
    }
    const Outcome reply = finish(kept);
    EXPECT_EQ(reply.tokens.size(), 8);
    if (!expected) expected = reply.tokens;
    EXPECT_EQ(reply.tokens, expected);
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(CApi, JobsShareAModelAndAGpu) {
  const std::vector<int32_t> expected = continue_abc(model).tokens;
  weft_device* device = nullptr;
  ASSERT_EQ(weft_device_open(gpu_forms().empty() ? "cpu" : "gpu", &device), WEFT_OK);
  loading.device = device;
  weft_model* shared = nullptr;
  ASSERT_EQ(weft_model_load(folder.path().string().c_str(), &loading, &shared), WEFT_OK);
  std::array<weft_job*, 4> jobs{};
  for (size_t i = 0; i < jobs.size(); ++i) {
    ASSERT_EQ(weft_generate(i % 2 == 0 ? shared : model, "abc", &options, &jobs[i]), WEFT_OK);
  }
  weft_model_free(shared);
  weft_device_free(device);
  for (weft_job* job : jobs) EXPECT_EQ(finish(job).tokens, expected);
}

TEST_F(CApi, BadArgumentsAreErrors) {
  weft_device* device = cpu;
  weft_model* other = model;
  weft_job* job = nullptr;
  weft_chat* chat = nullptr;
  weft_network* network = nullptr;
  const weft_update* update = nullptr;
  weft_device_info info;
  weft_array array{};
  size_t count = 0;
  int64_t size = 0;
  const int32_t outside = 67;
  for (const weft_status status : {
           weft_device_list(nullptr, 0, nullptr),
           weft_device_list(nullptr, 2, &count),
           weft_device_open(nullptr, &device),
           weft_device_open("tpu", &device),
           weft_device_open("cpu", nullptr),
           weft_device_get_info(nullptr, &info),
           weft_device_set_max_memory(nullptr, 0),
           weft_device_set_gpu_budget(cpu, NAN, 0),
           weft_device_set_gpu_budget(cpu, 1, 33),
           weft_set_cpu_threads(-1),
           weft_set_log_level(3),
           weft_model_load(nullptr, nullptr, &other),
           weft_model_load_memory(nullptr, 0, nullptr, &other),
           weft_model_start_load("x", nullptr, nullptr),
           weft_model_vocab_size(nullptr, &size),
           weft_model_context_length(model, nullptr),
           weft_tokenize(model, nullptr, 1, 0, nullptr, 0, &count),
           weft_tokenize(model, "a", SIZE_MAX, 0, nullptr, 0, &count),
           weft_tokenize(model, "a", 1, 4, nullptr, 0, &count),
           weft_detokenize(model, &outside, 1, 0, nullptr, 0, &count),
           weft_generate(nullptr, "a", nullptr, &job),
           weft_generate(model, nullptr, nullptr, &job),
           weft_generate_from_ids(model, nullptr, 1, nullptr, &job),
           weft_job_poll(nullptr, &update),
           weft_job_wait(nullptr, nullptr),
           weft_job_cancel(nullptr),
           weft_job_take_model(nullptr, &other),
           weft_chat_create(nullptr, nullptr, &chat),
           weft_chat_send(nullptr, "a", nullptr, &job),
           weft_chat_clear(nullptr),
           weft_network_load(nullptr, nullptr, &network),
           weft_network_load_memory(nullptr, 1, nullptr, &network),
           weft_network_run(nullptr, &array, &array),
       }) {
    EXPECT_EQ(status, WEFT_ERROR_ARGUMENT) << "number " << size++;
  }
  EXPECT_TRUE(device == nullptr && other == nullptr && update->done);
  weft_job_free(nullptr);
  weft_chat_free(nullptr);
  weft_network_free(nullptr);

  options.top_p = 2;
  EXPECT_TRUE(fails(weft_generate(model, "a", &options, &job), WEFT_ERROR_ARGUMENT, "top"));
  ASSERT_EQ(weft_generate_from_ids(model, &outside, 1, nullptr, &job), WEFT_OK);
  EXPECT_TRUE(fails(weft_job_take_model(job, &other), WEFT_ERROR_ARGUMENT, "not a load"));
  EXPECT_TRUE(fails(finish(job).status, WEFT_ERROR_ARGUMENT, "token id 67"));
  const std::string absent = (folder.path() / "absent").string();
  EXPECT_TRUE(
      fails(weft_model_load(absent.c_str(), &loading, &other), WEFT_ERROR_NOT_FOUND, absent));
  std::thread([] { EXPECT_STREQ(weft_last_error(), ""); }).join();
}

TEST_F(CApi, RunsANetworkFromMemory) {
  nn::Sequential net;
  net.add<nn::Embedding>(Tensor::from<float>({1, -2, 3, -4}, {2, 2})).add<nn::ReLU>();
  nn::save_network(net, folder.path() / "net");
  const std::string bytes = read_file(folder.path() / "net");
  weft_network* network = nullptr;
  EXPECT_EQ(weft_network_load_memory(bytes.data(), bytes.size() - 1, cpu, &network),
            WEFT_ERROR_FORMAT);
  ASSERT_EQ(weft_network_load_memory(bytes.data(), bytes.size(), nullptr, &network), WEFT_OK);

  std::array ids = {1, 0, 1};
  int64_t length = 3;
  const weft_array input{ids.data(), &length, 1, WEFT_ARRAY_I32};
  weft_array output{};
  ASSERT_EQ(weft_network_run(network, &input, &output), WEFT_OK);
  EXPECT_EQ(Shape(std::span(output.shape, output.rank)), (Shape{3, 2}));
  const auto* values = static_cast<const float*>(output.data);
  EXPECT_EQ(std::vector(values, values + 6), (std::vector<float>{3, 0, 1, 0, 3, 0}));
  ids[0] = 2;
  EXPECT_EQ(weft_network_run(network, &input, &output), WEFT_ERROR_ARGUMENT);
  length = -1;
  EXPECT_EQ(weft_network_run(network, &input, &output), WEFT_ERROR_ARGUMENT);
  weft_network_free(network);
}

TEST(CLogging, GoesToTheCallbackFromItsLevelUp) {
  std::string heard;
  weft_set_log_callback(
      [](int32_t level, const char* text, void* all) {
        *static_cast<std::string*>(all) += std::to_string(level) + text;
      },
      &heard);
  for (const int32_t level : {WEFT_LOG_OFF, WEFT_LOG_WARNING, WEFT_LOG_INFO}) {
    ASSERT_EQ(weft_set_log_level(level), WEFT_OK);
    log_message(LogLevel::info, "i");
    log_message(LogLevel::warning, "w");
  }
  weft_set_log_callback(nullptr, nullptr);
  EXPECT_EQ(heard, "1w0i1w");
}

}  // namespace
}  // namespace weft::test
