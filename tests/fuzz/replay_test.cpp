#include <gtest/gtest.h>

#include <filesystem>

#include "fuzz/targets.h"
#include "support/files.h"
#include "weft/error.h"
#include "weft/log.h"

namespace weft::fuzz {
namespace {

class Fuzz : public testing::TestWithParam<const Target*> {
 protected:
  void SetUp() override { set_log_level(std::nullopt); }
};

// A seed that is refused would leave the code behind that refusal unfuzzed.
TEST_P(Fuzz, AcceptsItsSeeds) {
  for (const std::string& seed : GetParam()->seeds()) {
    EXPECT_NO_THROW(GetParam()->run(seed)) << seed;
  }
}

TEST_P(Fuzz, SurvivesItsFindings) {
  const auto folder = std::filesystem::path(WEFT_FINDINGS) / GetParam()->name;
  if (!exists(folder)) return;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    try {
      GetParam()->run(test::read_file(file.path()));
    } catch (const std::exception& error) {
      EXPECT_NE(dynamic_cast<const Error*>(&error), nullptr) << file.path() << error.what();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Fuzz, testing::ValuesIn(targets().begin(), targets().end()),
                         [](const auto& test) { return std::string(test.param->name); });

}  // namespace
}  // namespace weft::fuzz
