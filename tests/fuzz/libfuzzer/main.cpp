// libFuzzer's entry points. WEFT_FUZZ_TARGET names the target, and WEFT_FUZZ_SEEDS may name a
// folder to write its seeds to.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>

#include "fuzz/targets.h"
#include "weft/error.h"
#include "weft/log.h"

namespace {

const weft::fuzz::Target* chosen = nullptr;

constexpr std::string_view edge_values[] = {
    // clang-format off
    "0", "-1", "1", "3", "65536", "268435456", "2147483647", "2147483648", "4294967296",
    "4611686018427387904", "9223372036854775807", "-9223372036854775808", "18446744073709551615",
    "1e19", "1e38", "1e308", "-1e308", "1e-320", "0.5", "null", "true", "\"\"", "[]", "{}",
    // clang-format on
};

constexpr uint64_t edge_bits[] = {0,          1,          2,          3,         0x10000,
                                  0x10000000, 0x7F7FFFFF, 0x7FC00000, INT32_MAX, UINT32_MAX,
                                  1ULL << 32, 1ULL << 55, INT64_MAX,  UINT64_MAX};

using Random = std::minstd_rand;

// Most changes of single bytes break an input's syntax. These keep it, and say if they found a
// place.

bool replace_a_number(std::string& input, size_t from, Random& random) {
  const size_t start = input.find_first_of("0123456789", from);
  if (start == std::string::npos) return false;
  const size_t end = input.find_first_not_of("0123456789.e", start);
  input.replace(start, end - start, edge_values[random() % std::size(edge_values)]);
  return true;
}

bool replace_a_binary_number(std::string& input, size_t from, Random& random) {
  const size_t zeros = input.find(std::string(3, '\0'), from);
  const size_t width = random() % 2 == 0 ? 4 : 8;
  if (zeros == std::string::npos || zeros == 0 || zeros + width > input.size()) return false;
  std::memcpy(&input[zeros - 1], &edge_bits[random() % std::size(edge_bits)], width);
  return true;
}

/// The first JSON string from `from` on that has no punctuation of JSON's.
std::string_view next_string(std::string_view input, size_t from) {
  for (size_t start = input.find('"', from); start != std::string_view::npos;) {
    const size_t end = input.find_first_of("\",:{}[]", start + 1);
    if (end != std::string_view::npos && input[end] == '"') {
      return input.substr(start, end + 1 - start);
    }
    start = input.find('"', start + 1);
  }
  return {};
}

bool replace_a_string(std::string& input, size_t from, Random& random) {
  const std::string_view old = next_string(input, from);
  if (old.empty()) return false;
  const std::string other(random() % 2 == 0 ? next_string(input, random() % input.size())
                                            : edge_values[random() % std::size(edge_values)]);
  input.replace(old.data() - input.data(), old.size(), other);
  return true;
}

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("WEFT_FUZZ_TARGET");
  for (const weft::fuzz::Target* target : weft::fuzz::targets()) {
    if (name != nullptr && target->name == name) chosen = target;
  }
  if (chosen == nullptr) {
    std::cerr << "WEFT_FUZZ_TARGET must name a target\n";
    std::exit(2);
  }
  weft::set_log_level(std::nullopt);
  if (const char* folder = std::getenv("WEFT_FUZZ_SEEDS")) {
    int count = 0;
    for (const std::string& seed : chosen->seeds()) {
      const std::string file = "seed-" + std::to_string(count++);
      std::ofstream(std::filesystem::path(folder) / file, std::ios::binary) << seed;
    }
  }
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  constexpr std::array changes{replace_a_number, replace_a_binary_number, replace_a_string};
  Random random(seed);
  std::string input(data, data + size);
  const size_t choice = random() % (2 * changes.size());
  if (choice >= changes.size() || !changes[choice](input, random() % (size + 1), random) ||
      input.size() > max_size) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  std::ranges::copy(input, data);
  return input.size();
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    chosen->run({reinterpret_cast<const char*>(data), size});
  } catch (const weft::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a pass
  }
  return 0;
}

}  // extern "C"
