// Safetensors, model folders and npy.
#include <numeric>
#include <random>

#include "core/fail.h"
#include "core/storage.h"
#include "core/view.h"
#include "support/devices.h"
#include "support/files.h"
#include "support/tensors.h"
#include "weft/io/npy.h"
#include "weft/io/safetensors.h"

namespace weft::test {
namespace {

using namespace std::string_literals;

std::string file_of(const std::string& header, const std::string& data = "") {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

std::string entry(std::string_view name, std::string_view shape, int64_t begin, int64_t end,
                  std::string_view dtype = "F32") {
  return message(R"("{}":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", name, dtype, shape,
                 begin, end);
}

std::string file_with(const std::string& entries, size_t data_bytes) {
  return file_of("{" + entries + "}", std::string(data_bytes, '\0'));
}

Safetensors open_bytes(std::string bytes) {
  return Safetensors(ByteSource::from_memory("m.safetensors", std::move(bytes)));
}

std::string bytes_of(const Tensor& tensor) {
  std::string bytes(byte_size(tensor.dtype(), tensor.numel()), '\0');
  tensor.read_as(tensor.dtype(), std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

TEST(Safetensors, ReadsEmptyShapesAndScalars) {
  const Safetensors file = open_bytes(
      file_of("{" + entry("one", "[]", 0, 4) + "," + entry("none", "[0,4]", 0, 0) + "}  ",
              "\0\0\x20\x40"s));
  EXPECT_EQ(file.read("one").item(), 2.5F);
  EXPECT_EQ(file.read("none").shape(), Shape({0, 4}));
  EXPECT_EQ(file.find("other"), nullptr);
  EXPECT_TRUE(throws<FormatError>([&] { file.read("other"); }, "'other' is missing"));
}

TEST(Safetensors, ReadsEverySixteenBitPattern) {
  std::vector<uint16_t> patterns(65536);
  std::iota(patterns.begin(), patterns.end(), 0);
  const std::string data(reinterpret_cast<const char*>(patterns.data()), 2 * patterns.size());
  const auto read_as = [&](std::string_view dtype) {
    const Tensor tensor =
        open_bytes(file_of("{" + entry("x", "[65536]", 0, 131072, dtype) + "}", data)).read("x");
    EXPECT_TRUE(bytes_of(tensor) == data);
    return tensor.to_vector();
  };
  EXPECT_EQ(read_as("F16")[0x0200], 0x1p-15F);
  EXPECT_EQ(read_as("BF16")[0x4800], 131072);
}

TEST(Safetensors, RefusesFaultyFilesByName) {
  const std::string good = file_with(entry("w", "[3]", 0, 12), 12);
  const std::pair<std::string, std::string> cases[] = {
      {file_with(entry("w", "[3]", 0, 8), 8), "'w' is f32 (3), which takes 12 bytes, but has 8"},
      {file_with(entry("w", "[-1]", 0, 0), 0), "negative"},
      {file_with(entry("w", "[4294967296,4294967296]", 0, 0), 0), "too many elements"},
      {file_with(entry("w", "[1,1,1,1,1,1,1,1,1]", 0, 4), 4), "rank 9"},
      {file_with(entry("w", "[1]", 4, 0), 4), "'w.data_offsets'"},
      {file_with(entry("w", "[1]", 4, 8), 8), "'w' follows a gap"},
      {file_with(entry("v", "[1]", 0, 4) + "," + entry("w", "[1]", 0, 4), 4), "'w' overlaps"},
      {file_with(entry("w", "[2]", 0, 1, "F4"), 1), "'w' has the dtype F4"},
      {file_with(R"("w":{})", 0), "'w.dtype' is missing"},
      {file_with(R"("__metadata__":{"a":1})", 0), "'__metadata__.a' must be a string"},
      {good + "x", "follow the last tensor"},
      {"\0\0\0\0\0\0\0\x7F{}"s, "outside the limits"},
      {"version https://git-lfs.github.com/spec/v1\nsize 5\n", "git lfs pull"},
      {"<!DOCTYPE html>", "web page"},
      {"PK\x03\x04 and so on", "PyTorch"},
      {std::string(64, '\0'), "not a safetensors file"},
  };
  for (const auto& test : cases) {
    EXPECT_TRUE(throws<InputError>([&] { open_bytes(test.first); }, test.second));
  }
  for (size_t size = 0; size < good.size(); ++size) {
    EXPECT_TRUE(
        throws<FormatError>([&] { open_bytes(good.substr(0, size)); }, "download it again"));
  }
}

TEST(Safetensors, ADamagedHeaderIsRefusedOrStaysInBounds) {
  const std::string good =
      file_with(entry("v", "[2,3]", 0, 24) + "," + entry("w", "[]", 24, 28), 28);
  constexpr std::string_view alphabet = "0123456789[]{},:-\"e.\xFF";
  std::mt19937 random(3);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string bytes = good;
    bytes[random() % bytes.size()] = alphabet[random() % alphabet.size()];
    try {
      const Safetensors file = open_bytes(bytes);
      size_t total = 0;
      for (const TensorInfo& info : file.tensors()) total += bytes_of(file.read(info.name)).size();
      ASSERT_EQ(total, 28);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 2000);
}

TEST(Safetensors, EveryDtypeSurvivesARoundTrip) {
  std::mt19937 random(4);
  std::vector<std::pair<std::string, Tensor>> tensors;
  for (int code = 0; code <= static_cast<int>(DType::f64); ++code) {
    const auto dtype = static_cast<DType>(code);
    std::string bytes(byte_size(dtype, 15), '\0');
    for (char& byte : bytes)
      byte = static_cast<char>(random() % (dtype == DType::boolean ? 2 : 256));
    const Tensor tensor = Tensor::from_bytes(std::as_bytes(std::span(bytes)), {3, 5}, dtype);
    tensors.emplace_back(to_string(dtype), view::transpose(tensor));
  }
  tensors.emplace_back("empty \"é\"", Tensor::empty({0, 4}));
  const TempDir dir;
  save_safetensors(dir.path() / "a", tensors, {{"format", "pt"}});
  const Safetensors file(dir.path() / "a");
  EXPECT_EQ(file.metadata(), (Metadata{{"format", "pt"}}));
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(describe(file.read(name)), describe(tensor));
    EXPECT_EQ(bytes_of(file.read(name)), bytes_of(tensor)) << name;
  }
}

TEST(Safetensors, MapsAlignedTensorsPrivatelyAndCopiesOthers) {
  const Tensor values = random_tensor({20'000}, 5);
  const TempDir dir;
  for (const size_t header_bytes : {120, 121}) {
    std::string header = "{" + entry("w", "[20000]", 0, 80'000) + "}";
    header.resize(header_bytes, ' ');
    const auto path = dir.write("a", file_of(header, bytes_of(values)));
    const Safetensors file(path);
    const uint64_t before = Device::cpu().counters().bytes_in_use;
    const Tensor first = Safetensors(path).read("w");
    EXPECT_EQ(Device::cpu().counters().bytes_in_use == before, header_bytes % 4 == 0);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(host_pointer(first)) % 4, 0);
    view::fill(file.read("w"), 0);
    EXPECT_TRUE(is_close(file.read("w"), values, 0));
    save_safetensors(path, {{"other", first}});
    EXPECT_TRUE(is_close(first, values, 0));
  }
}

TEST(Safetensors, AFailedSaveKeepsTheOldFile) {
  const TempDir dir;
  const auto path = dir.write("a", "old");
  const Tensor x = random_tensor({2}, 6);
  EXPECT_TRUE(throws<ArgumentError>([&] { save_safetensors(path, {{"x", x}, {"x", x}}); }, "'x'"));
  const std::vector<TensorInfo> infos = {{"x", DType::f32, {2}}, {"y", DType::f32, {3}}};
  EXPECT_TRUE(throws<ShapeError>(
      [&] { save_safetensors(path, infos, [&](const TensorInfo&) { return Tensor(x); }); }, "'y'"));
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.path()), {}), 1);
}

TEST(Safetensors, Shards) {
  const TempDir dir;
  dir.write("model/1", file_with(entry("a", "[1]", 0, 4), 4));
  dir.write("model/2", file_with(entry("b", "[2]", 0, 8), 8));
  dir.write("model/copy", file_with(entry("a", "[1]", 0, 4), 4));
  const std::string outside = dir.write("2", file_with(entry("b", "[2]", 0, 8), 8)).string();
  const auto open_with = [&](std::string_view second) {
    dir.write("model/model.safetensors.index.json",
              message(R"({{"weight_map": {{"a": "1", "b": "{}"}}}})", second));
    return Safetensors(*ModelFiles::from_path(dir.path() / "model"));
  };
  EXPECT_EQ(open_with("2").read("b").numel(), 2);
  const std::pair<std::string, std::string> cases[] = {
      {"3", "3 is missing"}, {"1", "'b' is listed in 1"}, {"copy", "'a' is also in"},
      {"../2", "leads out"}, {outside, "leads out"},      {R"(..\\2)", "leads out"},
  };
  for (const auto& test : cases) {
    EXPECT_TRUE(throws<InputError>([&] { open_with(test.first); }, test.second));
  }
}

TEST(ModelFiles, ExplainsWhatIsMissing) {
  const TempDir dir;
  const auto open = [&] { return Safetensors(*ModelFiles::from_path(dir.path())); };
  EXPECT_TRUE(throws<NotFoundError>(open, "model.safetensors is missing"));
  dir.write("pytorch_model.bin", "");
  EXPECT_TRUE(throws<UnsupportedError>(open, "save_pretrained"));
  const auto files =
      ModelFiles::from_sources("upload", {{"a", ByteSource::from_memory("a", "\xEF\xBB\xBFhi")}});
  EXPECT_EQ(files->read_text("a"), "hi");
  EXPECT_TRUE(throws<NotFoundError>([&] { files->open("b"); }, "[upload] b is missing"));
  EXPECT_TRUE(throws<FormatError>([&] { files->open("a")->read_string(1, UINT64_MAX); }, "ends"));
}

// The expected headers are those of numpy.save.
TEST(Npy, WritesWhatNumPyWrites) {
  const TempDir dir;
  const auto check = [&](const Tensor& tensor, std::string_view descr, std::string_view shape,
                         const std::string& data) {
    std::string header =
        message("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", descr, shape);
    header.resize(117, ' ');
    save_npy(dir.path() / "a.npy", tensor);
    EXPECT_EQ(read_file(dir.path() / "a.npy"), "\x93NUMPY\x01\x00\x76\x00"s + header + "\n" + data);
  };
  const Tensor bytes = Tensor::from<uint8_t>({1, 2, 3, 4, 5, 6}, {2, 3});
  check(view::transpose(bytes), "|u1", "(3, 2)", "\1\4\2\5\3\6");
  check(view::contiguous(Tensor::from<float>({2.5}, {1}), DType::bf16), "<f4", "(1,)", "\0\0 @"s);
  check(Tensor::from<int16_t>({-2}, {}), "<i2", "()", "\xFE\xFF");
  check(Tensor::empty({0, 4}, DType::boolean), "|b1", "(0, 4)", "");
}

class TensorFiles : public DeviceTest {};

TEST_P(TensorFiles, MoveToAndFromTheDevice) {
  const TempDir dir;
  const Tensor x = view::transpose(random_tensor({3, 5}, 7, device(), DType::f16));
  save_safetensors(dir.path() / "a", {{"x", x}});
  const Tensor back = Safetensors(dir.path() / "a").read("x", device());
  EXPECT_EQ(describe(back), describe(x));
  EXPECT_TRUE(is_close(back, x, 0));
}

WEFT_ON_EVERY_DEVICE(TensorFiles);

}  // namespace
}  // namespace weft::test
