// From a comparison's config to the configs of its runs.
#pragma once

#include <string>
#include <vector>

#include "weft/train/compare.h"

namespace weft::train {

struct Variant {
  std::string name;
  TrainConfig config;
};

/// Each architecture, with each combination of the sweeps that apply to it. Throws InputError.
std::vector<Variant> list_variants(const ComparisonConfig& config);

/// Throws ArgumentError for a model setting that none of the architectures has.
void check_model_settings_apply(const ComparisonConfig& config);

/// One part of a path that any file system takes, and that no other name or seed has.
std::string run_folder_name(const std::string& variant, uint64_t seed);

}  // namespace weft::train
