#include "ops/cases.h"

#include <cstdlib>

#include "support/devices.h"
#include "support/files.h"
#include "support/tensors.h"
#include "weft/io/safetensors.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

constexpr double step = 1e-6;
constexpr double difference_tolerance = 2e-6;

Tensors leaves(const Tensors& tensors) {
  Tensors result;
  for (const Tensor& tensor : tensors) result.push_back(set_requires_grad(clone(tensor)));
  return result;
}

Tensor weights_for(const Tensor& y) { return random_tensor(y.shape(), 99, y.device(), y.dtype()); }

Tensor joined(const Tensors& tensors) {
  Tensors flat;
  for (const Tensor& tensor : tensors) flat.push_back(flatten(tensor));
  return concat(flat);
}

/// A scalar that curves even where the op is linear, so that second derivatives reach its rule.
Tensor loss_of(const OpCase& op, const Tensors& x) {
  const Tensor y = op.function(x);
  return sum(y * weights_for(y) + 0.1 * square(y));
}

Tensor gradient_of(const OpCase& op, const Tensors& x, bool create_graph = false) {
  return joined(gradients(loss_of(op, x), x, {.create_graph = create_graph}));
}

Tensor central_difference(const TensorFunction& f, const Tensors& x, const Tensors& direction) {
  const auto at = [&](double distance) {
    Tensors moved;
    for (size_t i = 0; i < x.size(); ++i) moved.push_back(detach(x[i]) + distance * direction[i]);
    return detach(f(moved));
  };
  return (at(step) - at(-step)) / (2 * step);
}

/// Tests of every case, in f64 on the CPU.
template <class Check>
void for_each_case(const Check& check) {
  for (const OpCase& op : op_cases()) {
    SCOPED_TRACE(op.name);
    EXPECT_NO_THROW(check(op, leaves(op.draw(1, DType::f64)), op.draw(2, DType::f64)));
  }
}

TEST(Cases, GradientsMatchFiniteDifferences) {
  for_each_case([](const OpCase& op, const Tensors& x, const Tensors&) {
    Tensors slopes;
    for (size_t i = 0; i < x.size(); ++i) {
      for (int64_t element = 0; element < x[i].numel(); ++element) {
        Tensors direction;
        for (const Tensor& input : x) direction.push_back(zeros_like(input));
        fill(select(flatten(direction[i]), 0, element), 1);
        slopes.push_back(
            central_difference([&](const Tensors& at) { return loss_of(op, at); }, x, direction));
      }
    }
    EXPECT_TRUE(is_close(gradient_of(op, x), stack(slopes), difference_tolerance));
  });
}

TEST(Cases, EachInputAloneGetsTheSameGradient) {
  for_each_case([](const OpCase& op, const Tensors& x, const Tensors&) {
    Tensors alone;
    for (size_t i = 0; i < x.size(); ++i) {
      Tensors inputs = op.draw(1, DType::f64);
      set_requires_grad(inputs[i]);
      alone.push_back(gradients(loss_of(op, inputs), {inputs[i]})[0]);
    }
    EXPECT_TRUE(is_close(joined(alone), gradient_of(op, x), 1e-12));
  });
}

TEST(Cases, TangentsMatchFiniteDifferences) {
  for_each_case([](const OpCase& op, const Tensors& x, const Tensors& direction) {
    for (size_t i = 0; i <= x.size(); ++i) {  // each input alone, then all
      Tensors tangents;
      Tensors moves;
      for (size_t j = 0; j < x.size(); ++j) {
        const bool moved = i == j || i == x.size();
        tangents.push_back(moved ? direction[j] : Tensor());
        moves.push_back(direction[j] * moved);
      }
      EXPECT_TRUE(is_close(jvp(op.function, x, tangents).tangent,
                           central_difference(op.function, x, moves), difference_tolerance));
    }
  });
}

TEST(Cases, SecondDerivativesMatchFiniteDifferences) {
  for_each_case([](const OpCase& op, const Tensors& x, const Tensors& direction) {
    const Tensor expected = central_difference(
        [&](const Tensors& at) { return gradient_of(op, leaves(at)); }, x, direction);

    const Tensor slope = sum(gradient_of(op, x, true) * joined(direction));
    EXPECT_TRUE(is_close(joined(gradients(slope, x)), expected, difference_tolerance))
        << "reverse over reverse";
    const JvpResult forward =
        jvp([&](const Tensors& at) { return gradient_of(op, at); }, x, direction);
    EXPECT_TRUE(is_close(forward.tangent, expected, difference_tolerance))
        << "forward over reverse";
    const JvpResult loss = jvp([&](const Tensors& at) { return loss_of(op, at); }, x, direction);
    EXPECT_TRUE(is_close(joined(gradients(loss.tangent, x)), expected, difference_tolerance))
        << "reverse over forward";
  });
}

// Forward mode and recorded passes take the composite forms.
TEST(Cases, FusedAndCompositeFormsAgree) {
  for_each_case([](const OpCase& op, const Tensors& x, const Tensors& direction) {
    const Tensor fused = op.function(op.draw(1, DType::f64));
    EXPECT_TRUE(is_close(op.function(x), fused, 1e-12));
    EXPECT_TRUE(is_close(jvp(op.function, x, direction).value, fused, 1e-12));
    EXPECT_TRUE(is_close(gradient_of(op, x, true), gradient_of(op, x), 1e-10));
  });
}

// tests/python/test_ops.py names the file, and compares it with PyTorch.
TEST(Cases, AreSavedWithTheirGradients) {
  std::vector<std::pair<std::string, Tensor>> tensors;
  for_each_case([&](const OpCase& op, const Tensors& x, const Tensors&) {
    const Tensor y = op.function(x);
    tensors.emplace_back(op.name + "/y", y);
    tensors.emplace_back(op.name + "/seed", weights_for(y));
    const Tensors found = gradients(y, x, {.seed = weights_for(y)});
    for (size_t i = 0; i < x.size(); ++i) {
      tensors.emplace_back(op.name + "/x" + std::to_string(i), x[i]);
      tensors.emplace_back(op.name + "/grad" + std::to_string(i), found[i]);
    }
  });
  const TempDir folder;
  const char* requested = std::getenv("WEFT_OP_CASES");
  const std::filesystem::path path = requested != nullptr ? requested : folder.path() / "cases";
  save_safetensors(path, tensors);
  const Safetensors saved(path);
  for (const auto& [name, tensor] : tensors) EXPECT_TRUE(is_close(saved.read(name), tensor, 0));
}

class CasesOn : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(CasesOn);

void check_against_f64(const OpCase& op, const Device& device) {
  const Tensors exact = leaves(op.draw(1, DType::f64));
  const Tensor y = op.function(op.draw(1, DType::f32, device));
  EXPECT_EQ(y.dtype(), DType::f32);
  EXPECT_TRUE(is_close(y, op.function(exact), 1e-4));

  // The second pass adds into the gradients that the first one left.
  const Tensors x = leaves(op.draw(1, DType::f32, device));
  const uint64_t downloaded = device.counters().bytes_downloaded;
  for (int pass = 0; pass < 2; ++pass) backward(loss_of(op, x));
  if (!device.is_cpu()) {
    EXPECT_EQ(device.counters().bytes_downloaded, downloaded);
  }
  Tensors collected;
  for (const Tensor& leaf : x) collected.push_back(grad(leaf));
  const Tensor expected = gradient_of(op, exact);
  EXPECT_TRUE(is_close(joined(collected) / 2, expected, 1e-3));
  EXPECT_TRUE(is_close(gradient_of(op, x, true), expected, 1e-3)) << "composite form";
}

TEST_P(CasesOn, F32MatchesF64OnTheCpu) {
  for (const OpCase& op : op_cases()) {
    SCOPED_TRACE(op.name);
    EXPECT_NO_THROW(check_against_f64(op, device()));
  }
}

}  // namespace
}  // namespace weft::test
