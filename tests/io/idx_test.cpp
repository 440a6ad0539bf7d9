#include "weft/io/idx.h"

#include <random>

#include "support/tensors.h"

namespace weft::test {
namespace {

std::string from_hex(const std::string& hex) {
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

Tensor parse_idx(const std::string& bytes, const IdxOptions& options = {}) {
  return read_idx(*ByteSource::from_memory("sample", bytes), options);
}

// i16 [[1, -2, 300]]; then as Python's gzip writes it, whole and as two members.
std::string plain() { return from_hex("00000b0200000001000000030001fffe012c"); }
std::string gzipped() {
  return from_hex("1f8b08000000000002036360e0666260606004626606c6ffff18750005bcdc1212000000");
}
std::string two_members() {
  return from_hex(
      "1f8b08000000000002036360e0666260600000e426b54007000000"
      "1f8b080000000000020363646060606660fcff8f51070088581dec0b000000");
}

TEST(Idx, ReadsPlainAndGzippedFiles) {
  for (const std::string& bytes : {plain(), gzipped(), two_members()}) {
    const Tensor array = parse_idx(bytes);
    EXPECT_EQ(describe(array), "i16 (1, 3) on cpu");
    EXPECT_EQ(array.to_vector<int>(), (std::vector{1, -2, 300}));
  }
}

TEST(Idx, ReadsEveryType) {
  EXPECT_EQ(parse_idx(from_hex("0000080100000001fe")).item(), 254);
  EXPECT_EQ(parse_idx(from_hex("0000090100000001fe")).item(), -2);
  EXPECT_EQ(parse_idx(from_hex("00000c010000000100010002")).item(), 65538);
  EXPECT_EQ(parse_idx(from_hex("00000d0100000001bfc00000")).item(), -1.5);
  EXPECT_EQ(parse_idx(from_hex("00000e004004000000000000")).item(), 2.5);
  EXPECT_EQ(parse_idx(from_hex("000008020000000000000004")).shape(), (Shape{0, 4}));
}

TEST(Idx, NamesWhatIsWrong) {
  const auto refuses = [](const std::string& bytes, const char* text, IdxOptions options = {}) {
    EXPECT_TRUE(throws<FormatError>([&] { parse_idx(bytes, options); }, text));
  };
  refuses("<!DOCTYPE html>", "not an idx file");
  refuses("version https://git-lfs.github.com/spec/v1\n", "Git LFS");
  refuses(plain() + "x", "bytes after");
  refuses(plain(), "over the limit", {.max_bytes = 5});
  refuses(from_hex("00000809"), "9 axes");
  refuses(from_hex("00000803ffffffffffffffffffffffff"), "over the limit");
  refuses(from_hex("00000801f0000000"), "too short");
  std::string wrong_checksum = gzipped();
  wrong_checksum[wrong_checksum.size() - 8] ^= 1;
  refuses(wrong_checksum, "damaged");
  for (const std::string& bytes : {plain(), gzipped(), two_members()}) {
    for (size_t size = 0; size < bytes.size(); ++size) refuses(bytes.substr(0, size), "[sample]");
  }
}

TEST(Idx, DamageToAGzippedFileIsNeverMisread) {
  std::mt19937 engine(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::string bytes = gzipped();
    bytes[engine() % bytes.size()] = static_cast<char>(engine());
    try {
      EXPECT_EQ(parse_idx(bytes).to_vector<int>(), (std::vector{1, -2, 300}));
    } catch (const FormatError&) {
      EXPECT_NE(bytes, gzipped());
    }
  }
}

}  // namespace
}  // namespace weft::test
