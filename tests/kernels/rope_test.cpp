#include <numbers>

#include "core/rounding.h"
#include "kernels/attention_reference.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

Values turned(const RopeArgs& args) {
  const Values x = values_of(args.x);
  const Values positions = values_of(args.positions);
  const Values turns = values_of(args.rotation.turns);
  const int64_t heads = args.x.size(2), width = args.x.size(3), pairs = std::ssize(turns);
  Values out = x;
  for (int64_t row = 0; row < std::ssize(x) / width; ++row) {
    if (row % heads >= args.rotated_heads) continue;
    const int64_t token = row / heads;
    const auto position =
        static_cast<uint64_t>(positions[token]) + (args.adds_index ? token % args.x.size(1) : 0);
    for (int64_t i = 0; i < pairs; ++i) {
      const auto phase = static_cast<uint32_t>(position * static_cast<uint64_t>(turns[i]));
      const double angle = (args.backwards ? -2 : 2) * std::numbers::pi * std::ldexp(phase, -32);
      const int64_t a = row * width + (args.rotation.interleaved ? 2 * i : i);
      const int64_t b = a + (args.rotation.interleaved ? 1 : pairs);
      out[a] = args.rotation.scale * (x[a] * std::cos(angle) - x[b] * std::sin(angle));
      out[b] = args.rotation.scale * (x[a] * std::sin(angle) + x[b] * std::cos(angle));
    }
  }
  return out;
}

class Rotary : public KernelTest {
 protected:
  static Rotation rotation(int64_t pairs, bool interleaved) {
    Values turns(pairs);
    for (int64_t i = 0; i < pairs; ++i) turns[i] = std::floor(683565275 * std::pow(0.7, i));
    return {tensor(turns, {pairs}, u32), interleaved, 1.25};
  }

  RopeArgs arguments(int64_t width, const Rotation& turn, DType dtype = f32,
                     Layout layout = dense) {
    const Shape shape = {2, 3, 5, width};
    return {.x = input(shape, dtype, layout),
            .positions = ints({0, 1, 2, 131071, 16777217, 2147483640}, {2, 3}),
            .rotation = turn,
            .rotated_heads = 3,
            .out = output(shape, dtype)};
  }

  static void check(const RopeArgs& args) {
    SCOPED_TRACE(message("{}, {} pairs, interleaved {}", describe(args.x),
                         args.rotation.turns.numel(), args.rotation.interleaved));
    backend().rope(args);
    EXPECT_TRUE(matches(args.out, turned(args), tolerance_of(args.out.dtype())));
  }

  // The same call twice: once turning q and k itself, and once given them turned.
  void check_cached(int64_t tokens, int64_t length, int64_t width, const Rotation& turn,
                    DType cache) {
    SCOPED_TRACE(message("T {} after {}, D {}, {} pairs, interleaved {}, cache {}", tokens, length,
                         width, turn.turns.numel(), turn.interleaved, cache));
    const Tensor qkv = input({2, tokens, 8, width});
    const Shape slots = {2, 640, width};
    const auto arguments_for = [&, past = values_of(input(slots, cache))](const Tensor& heads) {
      return CachedAttentionArgs{.q = view::narrow(heads, 2, 0, 4),
                                 .k = view::narrow(heads, 2, 4, 2),
                                 .v = view::narrow(heads, 2, 6, 2),
                                 .keys = tensor(past, slots, cache),
                                 .values = tensor(past, slots, cache),
                                 .page_table = ints({9, 1, 7, 3, 5, 4, 6, 2, 8, 0}, {2, 5}),
                                 .lengths = ints({static_cast<double>(length), 5}, {2}),
                                 .page_size = 64,
                                 .max_length = round_up(length + tokens, 64),
                                 .scale = 1 / std::sqrt(width),
                                 .out = output({2, tokens, 4, width})};
    };
    CachedAttentionArgs fused = arguments_for(qkv);
    fused.rotation = turn;
    const Tensor starts = view::broadcast(view::unsqueeze(fused.lengths, 1), {2, tokens});
    const CachedAttentionArgs plain =
        arguments_for(tensor(turned({qkv, starts, true, turn, 6}), qkv.shape()));
    backend().cached_attention(fused);
    backend().cached_attention(plain);
    EXPECT_TRUE(matches(fused.out, values_of(plain.out), tolerance_for(cache)));
    EXPECT_TRUE(matches(fused.keys, values_of(plain.keys), tolerance_of(cache)));
    EXPECT_TRUE(matches(fused.values, values_of(plain.values), 0));
  }
};
WEFT_ON_EVERY_DEVICE(Rotary);

TEST_P(Rotary, WholeAndPartialHeadsInBothLayoutsAtAnyPosition) {
  for (const bool interleaved : {false, true}) {
    for (const auto& [width, pairs] : {std::pair{64, 32}, {64, 8}, {10, 5}, {11, 3}}) {
      check(arguments(width, rotation(pairs, interleaved)));
    }
  }
}

TEST_P(Rotary, BackwardsAndFromEachSequencesStart) {
  RopeArgs args = arguments(16, rotation(8, false));
  args.backwards = true;
  check(args);
  args.positions = view::broadcast(ints({7, 70000}, {2, 1}), {2, 3});
  args.adds_index = true;
  check(args);
}

TEST_P(Rotary, AnyDtypeAndView) {
  for (const DType dtype : float_dtypes()) check(arguments(16, rotation(8, false), dtype, padded));
  check(arguments(16, rotation(8, true), f32, transposed));
}

TEST_P(Rotary, InsideCachedAttention) {
  for (const int64_t length : {63, 300}) check_cached(1, length, 64, rotation(32, false), f16);
  check_cached(1, 0, 64, rotation(8, true), f32);
  check_cached(1, 20, 10, rotation(5, false), f32);
  check_cached(9, 60, 64, rotation(32, false), f16);
}

}  // namespace
}  // namespace weft::test
