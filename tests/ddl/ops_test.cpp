// The delta ops: their properties, and their kernels against the composite forms in f64.
#include <algorithm>
#include <cmath>
#include <random>

#include "support/devices.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/nn/delta_statistics.h"
#include "weft/nn/norms.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

using Tensors = std::vector<Tensor>;

Tensor draw(const Shape& shape, uint32_t seed) {
  return random_tensor(shape, seed, Device::cpu(), DType::f64);
}

/// Three tokens of a random width and d_v.
struct Example {
  explicit Example(uint32_t seed) {
    std::mt19937 random(seed);
    width = 2 + random() % 40;
    channels = 1 + random() % 6;
    state = draw({3, width, channels}, random());
    direction = draw({3, width}, random()) * 100.0;  // far longer than epsilon
    value = draw({3, channels}, random());
    beta = 2 * sigmoid(draw({3}, random()));
    k = unsqueeze(unit_direction(direction), -1);
  }

  Tensor along_k(const Tensor& x) const { return sum(k * x, -2); }
  Tensor across_k(const Tensor& x) const { return x - k * unsqueeze(along_k(x), -2); }
  Tensor apply(const Tensor& x, const Operand& gate) const {
    return delta_apply(x, direction, gate);
  }
  Tensor update(const Operand& gate) const { return delta_update(state, direction, gate, value); }

  int64_t width, channels;
  Tensor state, direction, value, beta, k;
};

template <class Check>
void for_examples(const Check& check) {
  for (uint32_t seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    check(Example(seed));
  }
}

/// By elimination, with row swaps.
double determinant_of(const Tensor& matrix) {
  const int64_t n = matrix.size(0);
  std::vector<double> a = matrix.to_vector<double>();
  double product = 1;
  for (int64_t i = 0; i < n; ++i) {
    int64_t best = i;
    for (int64_t row = i; row < n; ++row) {
      if (std::abs(a[row * n + i]) > std::abs(a[best * n + i])) best = row;
    }
    if (best != i) std::swap_ranges(&a[i * n], &a[i * n] + n, &a[best * n]);
    product *= best == i ? a[i * n + i] : -a[i * n + i];
    for (int64_t row = i + 1; row < n; ++row) {
      const double factor = a[row * n + i] / a[i * n + i];
      for (int64_t j = i; j < n; ++j) a[row * n + j] -= factor * a[i * n + j];
    }
  }
  return product;
}

TEST(DeltaProperties, TheEigenvalueIsOneMinusBetaAlongKAndOneAcross) {
  for_examples([](const Example& e) {
    const Tensor eigenvalue = reshape(delta_eigenvalue(e.beta), {3, 1, 1});
    EXPECT_TRUE(is_close(e.apply(e.k, e.beta), eigenvalue * e.k, 1e-10));
    EXPECT_TRUE(is_close(e.apply(e.across_k(e.state), e.beta), e.across_k(e.state), 1e-10));
  });
}

TEST(DeltaProperties, TheDeterminantIsThatOfTheWholeMap) {
  for (uint32_t seed = 0; seed < 9; ++seed) {
    const int64_t width = 2 + seed, channels = 1 + seed % 3;
    const Tensor direction = draw({width}, seed), beta = 2 * sigmoid(draw({}, 50 + seed));
    const Tensor map = jacobian([&](const Tensor& x) { return delta_apply(x, direction, beta); },
                                draw({width, channels}, 0));
    EXPECT_NEAR(determinant_of(reshape(map, {width * channels, -1})),
                delta_determinant(beta, channels).item<double>(), 1e-8);
  }
}

TEST(DeltaProperties, BetaChoosesIdentityProjectionOrReflection) {
  for_examples([](const Example& e) {
    EXPECT_TRUE(is_close(e.update(0), e.state, 0));
    EXPECT_TRUE(is_close(e.along_k(e.update(1)), e.value, 1e-10));
    EXPECT_TRUE(is_close(e.apply(e.apply(e.state, 1), 1), e.apply(e.state, 1), 1e-10));
    EXPECT_TRUE(is_close(e.apply(e.apply(e.state, 2), 2), e.state, 1e-10));
    EXPECT_TRUE(is_close(sum(square(e.apply(e.state, 2)), -2), sum(square(e.state), -2), 1e-10));
  });
}

TEST(DeltaProperties, TheErrorShrinksAlongKAndNothingElseMoves) {
  for_examples([](const Example& e) {
    const Tensor after = e.update(e.beta);
    EXPECT_TRUE(is_close(e.along_k(after) - e.value,
                         unsqueeze(1 - e.beta, -1) * (e.along_k(e.state) - e.value), 1e-10));
    EXPECT_TRUE(is_close(e.across_k(after), e.across_k(e.state), 1e-10));
    EXPECT_TRUE(is_close(delta_update(e.state, 7 * e.direction, e.beta, e.value), after, 1e-10));
    EXPECT_TRUE(is_close(delta_update(e.state, 0 * e.direction, e.beta, e.value), e.state, 0));
  });
}

TEST(DeltaOps, RefuseWhatDoesNotFit) {
  const Tensor state = ones({2, 4, 3}), h = ones({2, 4});
  EXPECT_TRUE(throws<ShapeError>([&] { delta_apply(state, ones({2, 3}), 1); }, "do not fit"));
  EXPECT_TRUE(throws<ShapeError>([&] { delta_apply(state, h, ones({3})); }, "beta (3"));
  EXPECT_TRUE(throws<ShapeError>([&] { packed_delta_update(state, h, ones({2, 3})); }, "(2, 4)"));
  EXPECT_TRUE(throws<ArgumentError>([&] { delta_apply(state, h, 1, 0); }, "epsilon"));
  EXPECT_TRUE(throws<ArgumentError>([&] { delta_controls(h, {}); }, "a gate or a value"));
  EXPECT_TRUE(throws<ShapeError>([&] { delta_controls(h, {.value = {ones({2, 5})}}); }, "value"));
  EXPECT_TRUE(
      throws<ShapeError>([&] { short_conv(ones({1, 2, 4, 3}), ones({4, 1, 3, 17})); }, "taps"));
  EXPECT_EQ(delta_apply(ones({0, 4, 3}), ones({0, 4}), 1).shape(), Shape({0, 4, 3}));
}

TEST(DeltaResidual, TakesAnyNormAndStartsAtItsBeta) {
  const Tensor x = random_tensor({5, 8}, 1), output = random_tensor({5, 8}, 2);
  const nn::LayerNorm norm(random_tensor({8}, 3), random_tensor({8}, 4));
  const nn::DeltaResidual layer(8, 1, {.initial_beta = 0.5, .value = nn::DeltaValue::linear});
  EXPECT_NEAR(2 * sigmoid(layer.gate_bias).item(), 0.5, 1e-6);
  const Tensor beta = 2 * sigmoid(linear(norm(x), layer.gate_weight, {.bias = layer.gate_bias}));
  const Tensor expected =
      delta_update(x, output, squeeze(beta, -1), linear(norm(x), layer.value_weight));
  EXPECT_TRUE(is_close(layer(x, norm, output), expected, 1e-5));
}

TEST(DeltaStatistics, OfKnownGates) {
  // Each token's k is the first axis, where its state is (1, 1) and its value (4, 5).
  const Tensor beta = Tensor::from<float>({0.25, 0.5, 1, 1.5, 1.75}, {5, 1});
  const Tensor first_axis = broadcast_to(Tensor::from<float>({1, 0}, {2}), {5, 2});
  const nn::DeltaTerms terms{3 * first_axis, concat({beta, full({5, 1}, 4), full({5, 1}, 5)}, 1)};
  const Tensor state = ones({5, 2, 2});
  const nn::DeltaStatistics found =
      nn::DeltaMeasurement(state, terms.apply(state), terms, full({5, 2}, -std::sqrt(0.5))).read();
  EXPECT_NEAR(found.beta_mean, 1, 1e-6);
  EXPECT_NEAR(found.beta_std, std::sqrt(0.325), 1e-6);
  EXPECT_NEAR(found.eigenvalue, 0, 1e-6);
  EXPECT_NEAR(found.determinant, 0.325, 1e-6);
  EXPECT_NEAR(found.correction, 5, 1e-5);
  EXPECT_NEAR(found.k_cosine.value(), -std::sqrt(0.5), 1e-6);
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(found.beta_histogram[i], i == 0 ? 0.2 : 0.4, 1e-6);
  for (const double share : found.regimes) EXPECT_NEAR(share, 0.2, 1e-6);
  EXPECT_EQ(to_string(nn::delta_regime(0.3)), "interpolating");
  EXPECT_EQ(to_string(nn::delta_regime(1.29)), "near_projection");
  EXPECT_EQ(to_string(nn::delta_regime(2)), "strong_reflection");
}

/// A sublayer's path through all three ops, where the state's gradient has two sources. The inputs
/// are a state (B, T, d_v, d), a direction, a compressor, a gain, and two heads.
Tensor sublayer(const Tensors& in) {
  const Tensor state = transpose(in[0]);
  const Tensor x = squeeze(short_conv(state, in[2]), -1);
  const Tensor controls = delta_controls(x, {{in[4], in[5], true, 2}, {in[6], {}, true, 0}, in[3]});
  return packed_delta_update(state, in[1], controls) + unsqueeze(x, -1);
}

struct SublayerSizes {
  int64_t sequences, tokens, width, channels, taps;
  DType direction = DType::f32;
};

void check_sublayer(const Device& device, const SublayerSizes& sizes) {
  const auto [b, t, d, channels, taps, direction] = sizes;
  const Shape shapes[] = {{b, t, channels, d}, {b, t, d}, {d, 1, channels, taps}, {d}, {1, d}, {1},
                          {channels, d}};
  Tensors actual, exact;
  for (const Shape& shape : shapes) {
    const size_t i = actual.size();
    const Tensor values = random_tensor(shape, i, Device::cpu(), i == 1 ? direction : DType::f32,
                                        i < 4 ? 1 : 1 / std::sqrt(static_cast<float>(d)));
    exact.push_back(set_requires_grad(cast(values, DType::f64)));
    actual.push_back(set_requires_grad(to(values, device)));
  }
  const Tensor y = sublayer(actual);
  const Tensor composite = jvp(sublayer, exact, exact).value;
  EXPECT_TRUE(is_close(y, composite, 2e-5));

  // Small enough that sums over all the tokens stay near 1.
  const Tensor seed = random_tensor(y.shape(), 9) / std::sqrt(b * t);
  const Tensors found = gradients(y, actual, {.seed = to(seed, device)});
  const Tensors expected = gradients(composite, exact, {.seed = cast(seed, DType::f64)});
  for (size_t i = 0; i < found.size(); ++i) {
    const double scale = max(abs(expected[i])).item();
    EXPECT_TRUE(is_close(cast(to(found[i], Device::cpu()), DType::f64) / scale, expected[i] / scale,
                         found[i].dtype() == DType::f16 ? 1e-3 : 2e-5))
        << "input " << i;
  }
}

class DeltaKernels : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(DeltaKernels);

TEST_P(DeltaKernels, WideRowsWithAHalfDirection) {
  check_sublayer(device(), {2, 19, 264, 4, 4, DType::f16});
}

// So many rows take the forms that training takes.
TEST_P(DeltaKernels, ManyRowsOfAnOddWidth) { check_sublayer(device(), {3, 707, 27, 3, 1}); }

TEST_P(DeltaKernels, AHistoryContinuesAConvolution) {
  constexpr int64_t tokens = 21, width = 12, channels = 4;
  const Tensor x = transpose(random_tensor({2, tokens, channels, width}, 1, device()));
  const Tensor weight = random_tensor({width, 1, channels, 5}, 2, device());
  const Tensor expected = short_conv(to(x, Device::cpu()), to(weight, Device::cpu()));
  PagedHistory history{
      .inputs = full({6, PagedHistory::depth, width * channels}, NAN, DType::f32, device()),
      .page_table = Tensor::from<int32_t>({4, 0, 2, 1, 5, 3}, {2, 3}, device()),
      .page_size = 8};
  // The last two go back to the start of a page, which the ones before passed through.
  for (const auto& [start, count] :
       {std::pair{0, 1}, {1, 2}, {3, 1}, {4, 15}, {19, 2}, {16, 3}, {8, 1}}) {
    history.lengths = Tensor::from<int32_t>({start, start}, {2}, device());
    EXPECT_TRUE(is_close(cached_short_conv(slice(x, 1, start, start + count), weight, history),
                         slice(expected, 1, start, start + count), 1e-5))
        << start;
  }
}

class DeltaPieces : public DeviceTest {};
WEFT_ON_FORMS(DeltaPieces, std::vector<std::string>(gpu_forms().empty() ? 0 : 1, "baseline"));

TEST_P(DeltaPieces, StatesOverTheBindingLimit) {
  const Device gpu = Device::gpu({.profile = GpuProfile::baseline, .max_binding_bytes = 96 << 10});
  check_sublayer(gpu, {5, 19, 264, 4, 4, DType::f16});
}

}  // namespace
}  // namespace weft::test
