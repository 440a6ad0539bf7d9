#include "backend/gpu/shader/preprocessor.h"

#include <gtest/gtest.h>

#include "support/tensors.h"

namespace weft::gpu {
namespace {

TEST(Preprocessor, EvaluatesExpressionsAsCDoes) {
  const std::pair<const char*, const char*> cases[] = {
      {"2 + 3 * 4 - 10 / 3 % 2", "13"},  {"1 << 2 + 1", "8"},        {"1 < 2 == 1 && !0", "1"},
      {"0 ? 1 : N > 2 ? 2 : 3", "2"},    {"max(min(N, 2), 1)", "2"}, {"log2(64) + 1", "7"},
      {R"(S == "f16" ? "h" : "f")", "h"}};
  for (const auto& [expression, value] : cases) {
    EXPECT_EQ(preprocess(std::string("${") + expression + "}", {{"N", 5}, {"S", "f16"}}),
              std::string(value) + "\n")
        << expression;
  }
}

TEST(Preprocessor, UnrollsBranchesAndReplacesWholeCapitalNames) {
  const char* text = R"(
#define LAST N - 1
#for i in 0..N
  #if i == 0
first N N2 x_N i  // gone
  #elif i < LAST
middle${i}
  #else
last
  #end
#end)";
  EXPECT_EQ(preprocess(text, {{"N", 4}}), "first 4 N2 x_N i  \nmiddle1\nmiddle2\nlast\n");
}

TEST(Preprocessor, IncludesOnceUnlessGivenArgumentsWhichDoNotLeak) {
  const std::string once = "#include \"include/octets.wgsl\"\n";
  EXPECT_EQ(preprocess(once + once, {}), preprocess(once, {}));
  const std::string text = preprocess(R"(
#include "include/formula.wgsl" NAME="one", EXPRESSION="a"
#include "include/formula.wgsl" NAME="two", EXPRESSION="b"
NAME)",
                                      {{"T", "f32"}});
  EXPECT_NE(text.find("fn one("), std::string::npos);
  EXPECT_NE(text.find("fn two("), std::string::npos);
  EXPECT_TRUE(text.ends_with("\nNAME\n"));
}

TEST(Preprocessor, ErrorsNameTheCauseAndTheLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"a\n${TYPO}", "'TYPO' is not defined (text:2)"},
      {"#if 1\na", "#if has no #end"},
      {"#end", "#end is out of place"},
      {"${1 / 0}", "division by zero"},
      {"#include \"nowhere.wgsl\"", "there is no file nowhere.wgsl"}};
  for (const auto& bad : cases) {
    EXPECT_TRUE(test::throws<ArgumentError>([&] { preprocess(bad.first, {}); }, bad.second));
  }
}

}  // namespace
}  // namespace weft::gpu
