#include "io/sha256.h"

#include <gtest/gtest.h>

#include <random>

#include "io/digest.h"

namespace weft {
namespace {

TEST(Sha256, GivesThePublishedValue) {
  Sha256 hash;
  hash.add("abc");
  EXPECT_EQ(hash.finish(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Sha256, AgreesWithLibcryptoAtEveryLengthAndInPieces) {
  std::mt19937 random(1);
  std::string bytes;
  for (size_t length = 0; length < 300; ++length) {
    Digest whole;
    whole.add(bytes);
    Sha256 pieces;
    const size_t cut = random() % (length + 1);
    pieces.add(bytes.substr(0, cut));
    pieces.add(bytes.substr(cut));
    EXPECT_EQ(pieces.finish(), whole.finish()) << length;
    bytes += static_cast<char>(random());
  }
}

}  // namespace
}  // namespace weft
