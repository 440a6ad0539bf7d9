#include "weft/sci/random.h"

#include <gtest/gtest.h>

#include "sci/random/threefry.h"
#include "weft/ops/creation.h"
#include "weft/ops/layout.h"
#include "weft/sci/qmc.h"

namespace weft {
namespace {

// The known-answer vectors of the generator's authors (Random123).
TEST(Threefry, KnownAnswers) {
  EXPECT_EQ(random::threefry({}, {}),
            PhiloxWords({0x9C6CA96A, 0xE17EAE66, 0xFC10ECD4, 0x5256A7D8}));
  EXPECT_EQ(random::threefry({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U, ~0U, ~0U}),
            PhiloxWords({0x2A881696, 0x57012287, 0xF6C7446E, 0xA16A6732}));
  EXPECT_EQ(random::threefry({0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344},
                             {0xA4093822, 0x299F31D0, 0x082EFA98, 0xEC4E6C89}),
            PhiloxWords({0x59CD1DBB, 0xB8879579, 0x86B5D00C, 0xAC8B6D84}));
}

TEST(Samplers, ShareTheStreamOfAGenerator) {
  const Tensor drawn = random::normal(1, 2, {.size = Shape{7}, .engine = Generator(5)});
  const GeneratorScope scope(Generator(5));
  EXPECT_EQ(drawn.to_vector(), normal({7}, 1, 2).to_vector());
}

TEST(Samplers, DrawTheSameInPiecesAndInTheBaselineProfile) {
  const Device gpu = Device::gpu({.profile = GpuProfile::baseline, .max_binding_bytes = 65536});
  const auto draws = [](const Device& device) {
    const random::Draw draw = {.engine = random::Engine(random::Algorithm::threefry, 3, device)};
    const Tensor limits = arange(1, 40001, 1, DType::i32, device);
    const Tensor points = qmc::sobol(20000, 3, {.scramble = 1, .device = device});
    return std::tuple{random::integers(0, limits, draw).to_vector<int>(),
                      random::categorical(ones({3000, 4}), 7, true, draw).to_vector<int>(),
                      random::categorical(ones({2, 4}), 20000, true, draw).to_vector<int>(),
                      points.to_vector()};
  };
  EXPECT_TRUE(draws(gpu) == draws(Device::cpu()));
}

}  // namespace
}  // namespace weft
