#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "backend/gpu/runtime/capabilities.h"
#include "weft/tune.h"

namespace weft::gpu {

/// The fields of a launcher's tiling, in order.
using TileSettings = std::array<int, 8>;

/// What tune() found on one adapter.
class Tuning {
 public:
  /// While tune() runs.
  struct Search {
    std::function<void(TunedKernel)> report;
    std::set<std::string> problems_met;
  };

  /// Reads the adapter's file. It only saves time, so one that cannot be used is passed over.
  explicit Tuning(const Capabilities& capabilities);

  const std::filesystem::path& file() const { return file_; }
  /// Adds the winners to the file. Throws IoError.
  void save() const;
  /// Deletes the file too. Throws IoError.
  void forget();

  std::map<std::string, TileSettings> winners;
  Search* search = nullptr;

 private:
  std::filesystem::path file_;
};

}  // namespace weft::gpu
