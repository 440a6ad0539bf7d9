// What cannot be staged through `weft serve`. tests/python has the rest.
#include "serve/api.h"

#include <gtest/gtest.h>

#include "support/watched_model.h"
#include "weft/text/tokenizer_training.h"

namespace weft::test {
namespace {

TEST(Api, OnlyALostDeviceFailsTheHealthCheck) {
  const WatchedModel model([](int64_t tokens) {
    if (tokens == 2) throw OutOfMemoryError("[gpu] out of memory");
    if (tokens == 3) throw DeviceError("[gpu] the device was lost");
  });
  const auto trainer = TokenizerTrainer::characters();
  trainer->add("a");
  serve::Api api(model, ChatTemplate("{{ messages[0].content }}", trainer->finish()), {}, true);
  const auto call = [&](const serve::HttpRequest& request) {
    try {
      return api.respond(request);
    } catch (const Error&) {
      return api.refuse(request, std::current_exception());
    }
  };
  const auto complete = [&](const char* prompt) {
    return call({.path = "/v1/completions",
                 .body = Json::object({{"prompt", prompt}}).dump(),
                 .client_has_gone = [] { return false; }});
  };
  EXPECT_EQ(complete("aa").status, 503);
  EXPECT_EQ(complete("a").status, 200);
  EXPECT_EQ(call({.path = "/health"}).status, 200);

  for (const auto& response : {complete("aaa"), complete("a"), call({.path = "/health"})}) {
    EXPECT_EQ(response.status, 503);
    EXPECT_NE(response.json.find("the device was lost"), std::string::npos) << response.json;
  }
}

TEST(Address, OnlyLoopbackCountsAsLoopback) {
  for (const char* ip : {"127.0.0.1", "127.9.9.9", "::1"})
    EXPECT_TRUE(serve::Address{ip}.is_loopback());
  for (const char* ip : {"0.0.0.0", "::", "192.0.2.1", ""})
    EXPECT_FALSE(serve::Address{ip}.is_loopback());
}

}  // namespace
}  // namespace weft::test
