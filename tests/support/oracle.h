#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "weft/io/safetensors.h"

namespace weft::test {

/// Leaves tensors for a Python test to judge, as NAME.safetensors in $WEFT_ORACLE_DIR if it is set.
inline void show_oracle(const std::string& name,
                        const std::vector<std::pair<std::string, Tensor>>& tensors) {
  if (const char* folder = std::getenv("WEFT_ORACLE_DIR")) {
    save_safetensors(std::filesystem::path(folder) / (name + ".safetensors"), tensors);
  }
}

}  // namespace weft::test
