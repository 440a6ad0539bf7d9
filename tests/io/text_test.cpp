// JSON, text encodings and atomic writes.
#include <bit>
#include <cmath>
#include <random>

#include "io/atomic_file.h"
#include "io/json.h"
#include "io/text_file.h"
#include "support/files.h"
#include "support/tensors.h"
#include "weft/log.h"

namespace weft::test {
namespace {

using namespace std::string_literals;

Json parse(std::string_view text) { return Json::parse(text, "a.json"); }

TEST(Json, WritesInOrderAndExactly) {
  Json value = Json::object({{"z", UINT64_MAX}, {"a", INT64_MIN}, {"text", "\"\n\xE9é"}});
  value.set("floats", Json::array({0.1F, 0.1, 1.0, 1e-5, NAN, -INFINITY}));
  value.set("a", std::vector<bool>{true}).set("none", std::optional<int>());
  EXPECT_EQ(value.dump(), R"({"z": 18446744073709551615, "a": [true], "text": "\"\n�é", )"
                          R"("floats": [0.1, 0.1, 1.0, 1e-05, null, null], "none": null})");
  EXPECT_EQ(parse(R"({"a":[1,{}],"b":[]})").dump(1),
            "{\n \"a\": [\n  1,\n  {}\n ],\n \"b\": []\n}");
}

TEST(Json, NumbersSurviveARoundTrip) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const uint64_t bits = random();
    const auto single = std::bit_cast<float>(static_cast<uint32_t>(bits));
    const auto wide = std::bit_cast<double>(bits);
    if (!std::isfinite(single) || !std::isfinite(wide)) continue;
    const Json value = Json::array({bits, static_cast<int64_t>(bits), single, wide});
    const Json back = parse(value.dump());
    ASSERT_EQ(back.items()[0].as<uint64_t>(), bits);
    ASSERT_EQ(back.items()[1].as<int64_t>(), static_cast<int64_t>(bits));
    ASSERT_EQ(back.items()[2].as<float>(), single);
    ASSERT_EQ(back.items()[3].as<double>(), wide);
    ASSERT_TRUE(back == value);
  }
}

TEST(Json, CopiesAreIndependent) {
  const Json original = parse(R"({"a": 1, "b": 2, "a": 3.0})");
  Json copy = original;
  copy.set("b", copy);
  EXPECT_EQ(original.dump(), R"({"a": 3.0, "b": 2})");
  EXPECT_EQ(copy["b"]["a"].as<int>(), 3);
  EXPECT_TRUE(original == parse(R"({"b": 2, "a": 3})"));
  EXPECT_FALSE(original == copy);
}

TEST(Json, ErrorsNameTheFileAndField) {
  const Json json = parse(R"({"m": {"v": [1, "x", 300, 1.5, -1, 1e300]}, "n": null})");
  const std::vector<Json> items = json["m"]["v"].items();
  EXPECT_TRUE(throws<FormatError>([&] { json["m"]["v"].as<std::vector<int>>(); },
                                  R"([a.json] 'm.v[1]' must be an integer, not "x")"));
  EXPECT_TRUE(throws<FormatError>([&] { items[2].as<uint8_t>(); }, "from 0 to 255, not 300"));
  EXPECT_TRUE(throws<FormatError>([&] { items[3].as<int>(); }, "not 1.5"));
  EXPECT_TRUE(throws<FormatError>([&] { items[4].as<uint64_t>(); }, "not -1"));
  EXPECT_TRUE(throws<FormatError>([&] { items[5].as<int64_t>(); }, "from"));
  EXPECT_TRUE(throws<FormatError>([&] { json["p"]["q"].as<bool>(); }, "'p.q' is missing"));
  EXPECT_TRUE(throws<FormatError>([&] { parse("[]")["a"]; }, "top level must be an object"));
  EXPECT_EQ(json["n"].value_or(7), 7);
  EXPECT_TRUE(json.contains("n"));
}

TEST(Json, RefusesWhatIsMalformedOrPastALimit) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "empty"},
      {"{\"a\":\n tru}", "line 2"},
      {"{} x", "not valid JSON"},
      {"{}\0{}x"s, "zero byte"},
      {"\"\xE9\"", "UTF-8"},
      {"1e999", "overflow"},
      {std::string(1'000'000, '['), "nested more than 100"},
  };
  for (const auto& test : cases) {
    EXPECT_TRUE(throws<FormatError>([&] { parse(test.first); }, test.second));
  }
}

TEST(Json, LargeObjectsKeepOrderAndFindKeys) {
  Json vocabulary = Json::object();
  for (int id = 0; id < 200'000; ++id) vocabulary.set(std::to_string(-id), id);
  const Json back = parse(vocabulary.dump());
  EXPECT_EQ(back.members()[150'000].first, "-150000");
  EXPECT_TRUE(back == vocabulary);
}

TEST(Text, EncodingsDecodeToTheSameText) {
  for (const std::string& bytes :
       {"a🙂"s, "\xEF\xBB\xBF"s + "a🙂", "\xFF\xFE\x61\0\x3D\xD8\x42\xDE"s,
        "\xFE\xFF\0\x61\xD8\x3D\xDE\x42"s, "\xFF\xFE\0\0\x61\0\0\0\x42\xF6\x01\0"s}) {
    EXPECT_EQ(decode_text(bytes), "a🙂");
  }
  EXPECT_EQ(decode_text("h\0i\0\xE9\0"s), "hié");
  EXPECT_EQ(decode_text("\0h\0i"s), "hi");
  EXPECT_EQ(decode_text("\xFF\xFE\x3D\xD8x\0y"s), "�x�");
  EXPECT_EQ(decode_text("ab\0d"s), "ab\0d"s);
  EXPECT_EQ(parse("\xFF\xFE[\0]\0"s).dump(), "[]");
}

// The expected values are those of Python's bytes.decode(errors="replace").
TEST(Text, InvalidSequencesAreReplaced) {
  const std::pair<std::string, std::string> cases[] = {
      {"caf\xE9", "caf�"},       {"\xF0\x9F\x99", "�"},        {"\xC0\xAF", "��"},
      {"\xED\xA0\x80", "���"},   {"\xF4\x90\x80\x80", "����"}, {"\xE2\x82x\x80", "�x�"},
      {"\xE0\x80\x80!", "���!"},
  };
  for (const auto& [bytes, expected] : cases) {
    EXPECT_FALSE(is_valid_utf8(bytes));
    EXPECT_EQ(sanitize_utf8(bytes), expected);
  }
}

TEST(Text, SanitizingInPiecesEqualsSanitizingAtOnce) {
  const std::string alphabet = "a\x80\x9F\xA0\xC2\xE0\xED\xF0\xF4\xFF";
  std::mt19937 random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string whole, pending, streamed;
    for (int i = 0; i < 8; ++i) {
      whole += alphabet[random() % alphabet.size()];
      pending += whole.back();
      const size_t ready = pending.size() - incomplete_utf8_suffix(pending);
      streamed += sanitize_utf8(pending.substr(0, ready));
      pending.erase(0, ready);
    }
    ASSERT_EQ(streamed + sanitize_utf8(pending), sanitize_utf8(whole));
    ASSERT_TRUE(is_valid_utf8(streamed));
  }
}

TEST(TextFile, KeepsOtherBytesWithAWarning) {
  const TempDir dir;
  std::string warnings;
  set_log_sink([&](LogLevel, std::string_view text) { warnings += text; });
  EXPECT_EQ(read_text_file(dir.write("good", "é\r\n")), "é\r\n");
  EXPECT_EQ(warnings, "");
  EXPECT_EQ(read_text_file(dir.write("bad", "\ncaf\xE9")), "\ncaf\xE9");
  set_log_sink({});
  EXPECT_NE(warnings.find("not UTF-8 (byte 0xE9 on line 2)"), std::string::npos) << warnings;
  EXPECT_TRUE(throws<FormatError>([&] { read_text_file(dir.path() / "bad", 4); }, "limit of 4 B"));
  EXPECT_TRUE(throws<NotFoundError>([&] { read_text_file(dir.path() / "none"); }, "none"));
  EXPECT_TRUE(throws<NotFoundError>([&] { read_text_file(dir.path()); }, "directory"));
}

TEST(AtomicFile, ShowsNothingBeforeTheCommit) {
  namespace fs = std::filesystem;
  const TempDir dir;
  const fs::path path = dir.write("file", "old");
  fs::permissions(path, fs::perms::owner_all);
  AtomicFile(path).write("abandoned");
  EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 1);
  AtomicFile file(path);
  file.write("new");
  EXPECT_EQ(read_file(path), "old");
  file.commit();
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
  EXPECT_TRUE(throws<NotFoundError>([&] { write_file_atomically(path / "x", ""); }, "file/x"));
}

}  // namespace
}  // namespace weft::test
