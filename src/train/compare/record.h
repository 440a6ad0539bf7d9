// What compare.json holds.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/json.h"
#include "weft/train/compare.h"

namespace weft::train {

struct ComparisonRecord {
  // What a later command must agree with.
  TrainConfig settings;
  std::string data_digest, device_kind;

  std::vector<ComparedVariant> variants;
};

Json to_json(const ComparisonRecord& record);
ComparisonRecord read_comparison(const std::filesystem::path& path);

}  // namespace weft::train
