// Shapes, dtypes, the small floats and Philox.
#include <cmath>

#include "core/backend.h"
#include "core/half.h"
#include "core/philox.h"
#include "core/view.h"
#include "support/tensors.h"

namespace weft::test {
namespace {

using enum DType;

TEST(Shape, CountsAndEditsAxes) {
  Shape shape = {2, 3, 4};
  EXPECT_EQ(shape.numel(), 24);
  EXPECT_EQ(shape[-1], 4);
  shape.insert(1, 7);
  shape.erase(-1);
  EXPECT_EQ(to_string(shape), "(2, 7, 3)");
  EXPECT_EQ(Shape().numel(), 1);
  EXPECT_EQ(Shape({0, 4}).numel(), 0);
}

TEST(Shape, RefusesWhatCannotBe) {
  EXPECT_TRUE(throws<ShapeError>([] { Shape({2, 3})[2]; }, "[shape] (2, 3) has no axis 2"));
  EXPECT_TRUE(throws<ShapeError>([] { Shape({2, -1}).numel(); }, "negative"));
  EXPECT_TRUE(throws<ShapeError>([] { Shape({0, 1LL << 40, 1LL << 40}).numel(); }, "too many"));
  EXPECT_TRUE(throws<ShapeError>([] { Shape({1, 1, 1, 1, 1, 1, 1, 1}).push_back(1); }, "rank"));
}

TEST(Shape, BroadcastsAsNumPyDoes) {
  EXPECT_EQ(broadcast_shapes({8, 1, 6, 1}, {7, 1, 5}), Shape({8, 7, 6, 5}));
  EXPECT_EQ(broadcast_shapes({1}, {3, 0}), Shape({3, 0}));
  EXPECT_TRUE(throws<ShapeError>([] { broadcast_shapes({2, 3}, {4}); }, "(2, 3) and (4)"));
}

TEST(DType, NamesAndSizes) {
  for (int i = 0; i <= static_cast<int>(f64); ++i) {
    EXPECT_EQ(parse_dtype(to_string(static_cast<DType>(i))), static_cast<DType>(i));
  }
  EXPECT_FALSE(parse_dtype("float"));
  EXPECT_EQ(byte_size(bf16, 3), 6U);
  EXPECT_EQ(dtype_of<uint16_t>(), u16);
  EXPECT_EQ(compute_dtype(f8_e4m3), f32);
  EXPECT_EQ(compute_dtype(boolean), i32);
}

TEST(DType, PromotesAsPyTorchDoes) {
  const DType cases[][3] = {{boolean, u8, u8}, {u8, i8, i16},    {u8, i64, i64}, {i16, i32, i32},
                            {i64, f16, f16},   {f16, bf16, f32}, {f32, f64, f64}};
  for (const auto& [a, b, result] : cases) {
    EXPECT_EQ(promote(a, b), result);
    EXPECT_EQ(promote(b, a), result);
  }
}

struct SmallFloat {
  DType dtype;
  int exponent_bits, mantissa_bits;

  int sign_bit() const { return 1 << (exponent_bits + mantissa_bits); }
  int largest_code() const { return sign_bit() - (dtype == f8_e4m3 ? 1 : 1 << mantissa_bits) - 1; }

  // By the definition, as if no code were reserved.
  double magnitude(int code) const {
    const int exponent = code >> mantissa_bits;
    const double fraction = std::ldexp(code % (1 << mantissa_bits), -mantissa_bits);
    const int bias = (1 << (exponent_bits - 1)) - 1;
    return std::ldexp((exponent > 0) + fraction, std::max(exponent, 1) - bias);
  }

  double value(int bits) const {
    const int code = bits % sign_bit();
    double result = magnitude(code);
    if (code > largest_code())
      result = dtype != f8_e4m3 && code == largest_code() + 1 ? INFINITY : NAN;
    return bits >= sign_bit() ? -result : result;
  }

  // Without an infinity, what rounds past the largest code saturates.
  double rounded(int code) const {
    return value(dtype == f8_e4m3 ? std::min(code, largest_code()) : code);
  }
};

constexpr SmallFloat small_floats[] = {
    {f16, 5, 10}, {bf16, 8, 7}, {f8_e4m3, 4, 3}, {f8_e5m2, 5, 2}};

// Dense copies take the SIMD path, and spaced ones the scalar conversions.
Tensor convert(const Tensor& x, DType dtype, int64_t step) {
  const Tensor spaced =
      view::narrow(Tensor::empty({x.numel() * step}, dtype), 0, 0, x.numel(), step);
  view::copy(x, spaced);
  return spaced;
}

TEST(SmallFloats, EveryPatternWidens) {
  for (const SmallFloat& type : small_floats) {
    const int count = 2 * type.sign_bit();
    const Tensor codes = Tensor::empty({count}, count == 256 ? u8 : u16);
    backend_of(codes).arange(0, 1, codes);
    std::vector<double> expected(count);
    for (int bits = 0; bits < count; ++bits) expected[bits] = type.value(bits);
    for (const int64_t step : {1, 2}) {
      const Tensor x = convert(view::reinterpret(codes, type.dtype), type.dtype, step);
      EXPECT_TRUE(is_close(convert(x, f32, 1), Tensor::from(expected, {count}), 0));
    }
  }
  EXPECT_EQ(f16_to_f32(0x0200), 0x1p-15F);
  EXPECT_EQ(bf16_to_f32(0x4800), 131072);
}

TEST(SmallFloats, EveryMidpointRoundsToEven) {
  for (const SmallFloat& type : small_floats) {
    std::vector<float> given = {NAN, INFINITY, std::bit_cast<float>(0x7F800001)};
    std::vector<double> expected = {NAN, type.rounded(type.largest_code() + 1), NAN};
    for (int code = 0; code <= type.largest_code(); ++code) {
      const float sign = code % 3 == 0 ? -1 : 1;
      const auto middle = static_cast<float>((type.magnitude(code) + type.magnitude(code + 1)) / 2);
      for (const float x : {static_cast<float>(type.magnitude(code)), std::nextafter(middle, 0.0F),
                            middle, std::nextafter(middle, INFINITY)}) {
        given.push_back(sign * x);
        expected.push_back(sign *
                           type.rounded(code + (x > middle || (x == middle && code % 2 == 1))));
      }
    }
    const Shape shape = {std::ssize(given)};
    for (const int64_t step : {1, 2}) {
      EXPECT_TRUE(is_close(convert(Tensor::from(given, shape), type.dtype, step),
                           Tensor::from(expected, shape), 0));
    }
  }
}

// The known-answer vectors of the generator's authors (Random123).
TEST(Philox, KnownAnswers) {
  EXPECT_EQ(philox(0, 0, {0, 0, 0, 0}),
            PhiloxWords({0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
  EXPECT_EQ(philox(~0U, ~0U, {~0U, ~0U, ~0U, ~0U}),
            PhiloxWords({0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD}));
  EXPECT_EQ(philox(0x243F6A88, 0x85A308D3, {0xA4093822, 0x299F31D0, 0x13198A2E, 0x03707344}),
            PhiloxWords({0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}));
}

TEST(Philox, DrawsHaveTheRightMoments) {
  constexpr int blocks = 10000;
  constexpr PhiloxWords key = {1, 2, 3, 4};
  double uniform = 0, normal = 0, squares = 0, kept = 0;
  for (int block = 0; block < blocks; ++block) {
    for (const float u : uniform_block(block, key)) uniform += u;
    for (const float z : normal_block(block, key)) {
      normal += z;
      squares += z * z;
    }
    kept += dropout_keeps(philox(block, 0, key), block % 8, dropout_threshold(0.25));
  }
  EXPECT_NEAR(uniform / (4 * blocks), 0.5, 0.01);
  EXPECT_NEAR(normal / (4 * blocks), 0, 0.02);
  EXPECT_NEAR(squares / (4 * blocks), 1, 0.03);
  EXPECT_NEAR(kept / blocks, 0.75, 0.02);
  EXPECT_LT(unit_uniform(~0U), 1);
}

}  // namespace
}  // namespace weft::test
