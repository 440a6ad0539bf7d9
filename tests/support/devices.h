#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "weft/device.h"

namespace weft::test {

/// "cpu", and in a GPU build one name for each kernel form: "baseline", "subgroups" and "full".
std::vector<std::string> device_forms();
/// The same without "cpu".
std::vector<std::string> gpu_forms();

/// Opens a form once for the whole run. Throws if the adapter lacks what the form is meant to test.
Device device_for(const std::string& form);

/// Derive a suite from this, and instantiate it with WEFT_ON_EVERY_DEVICE or WEFT_ON_EVERY_GPU.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  static Device device() { return device_for(GetParam()); }
};

}  // namespace weft::test

#define WEFT_ON_FORMS(Suite, forms)                           \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite);       \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(forms), \
                           [](const auto& test) { return test.param; })
#define WEFT_ON_EVERY_DEVICE(Suite) WEFT_ON_FORMS(Suite, weft::test::device_forms())
#define WEFT_ON_EVERY_GPU(Suite) WEFT_ON_FORMS(Suite, weft::test::gpu_forms())
