#include "weft/io/gguf.h"

#include <cstring>
#include <random>

#include "core/storage.h"
#include "core/view.h"
#include "support/blocks.h"
#include "support/devices.h"
#include "support/files.h"
#include "support/tensors.h"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

std::string stored_bytes(const Tensor& tensor) {
  const Tensor host = Readback(tensor).result();
  return {host_pointer<char>(host), byte_size(host.dtype(), host.numel())};
}

Gguf parse_gguf(const std::string& bytes) { return Gguf(ByteSource::from_memory("m.gguf", bytes)); }

std::string small_file() {
  const TempDir dir;
  GgufMetadata metadata;
  metadata.set("text", "hello").set("list", std::vector<std::string>{"a", "bc"});
  save_gguf(dir.path() / "m.gguf", metadata,
            {{"one", random_tensor({2, 8}, 1)}, {"two", random_blocks(DType::q4_0, {16, 32}, 2)}});
  return read_file(dir.path() / "m.gguf");
}

template <class T>
std::string patched(std::string bytes, size_t offset, T value) {
  std::memcpy(bytes.data() + offset, &value, sizeof(T));
  return bytes;
}

TEST(GgufValue, ConvertsNumbersAndNamesWhatDoesNotFit) {
  GgufMetadata metadata("m.gguf");
  metadata.set("id", uint32_t{4294967295}).set("low", int8_t{-3}).set("real", 0.5F);
  metadata.set("ids", std::vector<int16_t>{-1, 300}).set("on", true).set("text", "a");
  EXPECT_EQ(metadata["id"].as<int64_t>(), 4294967295);
  EXPECT_EQ(metadata["low"].as<double>(), -3);
  EXPECT_EQ(metadata["ids"].as<std::vector<float>>(), (std::vector<float>{-1, 300}));
  EXPECT_TRUE(metadata["on"].as<bool>());
  EXPECT_EQ(metadata["absent"].value_or(7), 7);
  EXPECT_TRUE(throws<FormatError>([&] { metadata["id"].as<int32_t>(); }, "[m.gguf] 'id' must be"));
  EXPECT_TRUE(throws<FormatError>([&] { metadata["real"].as<int>(); }, "must be an integer"));
  EXPECT_TRUE(throws<FormatError>([&] { metadata["ids"].as_strings(); }, "array of strings"));
  EXPECT_TRUE(throws<FormatError>([&] { metadata["text"].size(); }, "not a string"));
  EXPECT_TRUE(throws<FormatError>([&] { metadata["absent"].as<int>(); }, "'absent' is missing"));
  metadata.set("id", {}).set("low", 1);
  EXPECT_EQ(metadata.keys(), (std::vector<std::string>{"low", "real", "ids", "on", "text"}));
}

TEST(Gguf, EveryDtypeSurvivesBothVersionsAndAnyAlignment) {
  const TempDir dir;
  std::vector<std::pair<std::string, Tensor>> tensors = {
      {"scalar", random_tensor({}, 1)},
      {"empty", Tensor::empty({0, 4})},
      {"odd", random_tensor({3}, 2, Device::cpu(), DType::bf16)},
      {"transposed", view::transpose(random_tensor({2, 1, 3, 5}, 3))},
      {"mapped", random_blocks(DType::q8_0, {70, 1024}, 4)}};
  for (const DType dtype : quantized_dtypes) {
    tensors.emplace_back(to_string(dtype), random_blocks(dtype, {3, 256}, 5));
  }
  for (const uint32_t alignment : {1U, 32U, 4096U}) {
    const int version = alignment == 32 ? 2 : 3;
    save_gguf(dir.path() / "m.gguf", GgufMetadata().set("general.alignment", alignment), tensors,
              {.version = version});
    const Gguf file(dir.path() / "m.gguf");
    EXPECT_EQ(file.version(), version);
    for (const auto& [name, tensor] : tensors) {
      EXPECT_EQ(describe(file.read(name)), describe(tensor));
      EXPECT_TRUE(tensor.numel() == 0 || stored_bytes(file.read(name)) == stored_bytes(tensor))
          << name;
    }
    EXPECT_EQ(stored_bytes(file.read_rows("mapped", 5, 2)),
              stored_bytes(view::narrow(tensors[4].second, 0, 5, 2)));
    EXPECT_TRUE(throws<IndexError>([&] { file.read_rows("mapped", 69, 2); }, "'mapped'"));
  }
}

TEST(Gguf, StreamsALargeTensorToAGpuInPieces) {
  const TempDir dir;
  const Tensor tensor = random_blocks(DType::q4_0, {11001, 96}, 1);
  save_gguf(dir.path() / "m.gguf", GgufMetadata(), {{"w", tensor}});
  const Tensor loaded = Gguf(dir.path() / "m.gguf").read("w", device_for(device_forms().back()));
  EXPECT_TRUE(stored_bytes(loaded) == stored_bytes(tensor));
}

TEST(GgufWriter, TakesRowsInOrderAndLeavesTheOldFileUntilItCommits) {
  const TempDir dir;
  const fs::path path = dir.write("m.gguf", "old");
  const Tensor tensor = random_tensor({5, 3}, 1);
  for (const bool finishes : {false, true}) {
    EXPECT_EQ(read_file(path), "old");
    GgufWriter writer(path, GgufMetadata(), {{"w", DType::f32, {5, 3}}});
    writer.write(view::narrow(tensor, 0, 0, 2));
    EXPECT_TRUE(throws<ShapeError>([&] { writer.write(tensor); }, "not its next rows"));
    EXPECT_TRUE(throws<ArgumentError>([&] { writer.commit(); }, "'w' is not complete"));
    if (!finishes) continue;
    writer.write(view::narrow(tensor, 0, 2, 3));
    const uint64_t size = writer.commit();
    EXPECT_EQ(size, fs::file_size(path));
  }
  EXPECT_TRUE(is_close(Gguf(path).read("w"), tensor, 0));
  EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 1);
  const auto save = [&](const std::string& name, const Tensor& second) {
    save_gguf(path, GgufMetadata(), {{"w", tensor}, {name, second}});
  };
  EXPECT_TRUE(throws<ArgumentError>([&] { save("w", tensor); }, "repeated"));
  EXPECT_TRUE(throws<UnsupportedError>([&] { save("b", Tensor::empty({1}, DType::u8)); }, "no u8"));
}

TEST(Gguf, NamesWhatIsWrongWithAFile) {
  const std::string good = small_file();
  const size_t list = good.find("list") + 4, two = good.find("two") + 3;
  const size_t type = two + 4 + 16, offset = type + 4;
  std::string nested = good.substr(0, list + 4);
  for (int i = 0; i < 20; ++i) nested += std::string("\x09\0\0\0\x01\0\0\0\0\0\0\0", 12);
  const std::pair<std::string, std::string> cases[] = {
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"<!doctype html>", "web page"},
      {"tjgg\x03", "the format before GGUF"},
      {patched(good, 4, 1), "version 1"},
      {patched(good, 4, 4), "version 4"},
      {patched(good, 4, 3 << 24), "big-endian"},
      {patched(good, 8, uint64_t{1} << 40), "tensors are past the limit"},
      {patched(good, 16, uint64_t{1} << 40), "keys are past the limit"},
      {patched(good, 24, ~uint64_t{0}), "bytes in a name are past the limit"},
      {patched(good, good.find("hello") - 8, ~uint64_t{0}), "pass the limit of 128"},
      {patched(good, list, 13), "no value has type 13"},
      {patched(good, list + 8, uint64_t{1} << 61), "items in an array are past the limit"},
      {nested, "arrays nest"},
      {std::string(good).replace(list - 4, 4, "text"), "the key 'text' is repeated"},
      {std::string(good).replace(two - 3, 3, "one"), "the tensor 'one' is repeated"},
      {patched(good, two, 5), "5 axes"},
      {patched(good, two + 4, 33), "do not divide into q4_0's blocks"},
      {patched(good, two + 12, uint64_t{1} << 55), "'two' is too large"},
      {patched(good, offset, 32), "'two' overlaps 'one'"},
      {patched(good, offset, 68), "'two' is not aligned"},
      {patched(good, offset, 1 << 30), "'two' lies outside the file"},
      {patched(good, type, 99), "'two' is TYPE 99, which Weft lacks"}};
  for (const auto& entry : cases) {
    EXPECT_TRUE(throws<InputError>([&] { parse_gguf(entry.first).read("two"); }, entry.second));
  }
  for (size_t size = 0; size < good.size(); ++size) {
    EXPECT_TRUE(
        throws<FormatError>([&] { parse_gguf(good.substr(0, size)); }, "download it again"));
  }
}

TEST(Gguf, ADamagedHeaderIsRefusedOrRead) {
  const std::string good = small_file();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = good;
    for (int i = 0; i <= round % 3; ++i)
      bytes[random() % 190] = static_cast<char>(random() >> (round % 32));
    try {
      const Gguf file = parse_gguf(bytes);
      for (const GgufTensor& tensor : file.tensors()) {
        const Tensor read = file.read(tensor.name);
        EXPECT_EQ(byte_size(read.dtype(), read.numel()), tensor.bytes);
      }
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(ModelFiles, FindsAGgufModel) {
  const TempDir dir;
  const std::string bytes = small_file();
  const auto is_gguf = [](const fs::path& path) {
    const auto files = ModelFiles::from_path(path);
    return files->contains(gguf_file) && !files->contains("config.json");
  };
  dir.write("config.json", "{}");
  dir.write("._a.GGUF", "left by macOS");
  EXPECT_TRUE(is_gguf(dir.write("a.GGUF", bytes)));
  EXPECT_TRUE(is_gguf(dir.write("sha256-1234", bytes)));
  EXPECT_TRUE(is_gguf(dir.path()));
  dir.write("model.gguf", bytes);
  EXPECT_TRUE(throws<ArgumentError>([&] { is_gguf(dir.path()); }, "holds 2 GGUF models"));
  dir.write("model.safetensors", "");
  EXPECT_FALSE(ModelFiles::from_path(dir.path())->contains(gguf_file));
}

}  // namespace
}  // namespace weft::test
