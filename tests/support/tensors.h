#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "weft/error.h"
#include "weft/tensor.h"

namespace weft::test {

/// Seeded N(0, 1) values times `scale`, the same on every device.
Tensor random_tensor(const Shape& shape, uint32_t seed, const Device& device = Device::cpu(),
                     DType dtype = DType::f32, float scale = 1);

/// Equal shapes, and every |actual - expected| <= tolerance * max(1, |expected|). NaN equals NaN.
testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, double tolerance);

/// Whether `call` throws E with `text` in its message.
template <class E, class Call>
testing::AssertionResult throws(const Call& call, const std::string& text) {
  try {
    call();
  } catch (const E& error) {
    if (std::string(error.what()).find(text) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message was: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace weft::test
