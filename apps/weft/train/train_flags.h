#pragma once

#include <initializer_list>

#include "../command.h"
#include "weft/train/run.h"

namespace weft::cli {

/// The flags that train and compare share.
class TrainFlags {
 public:
  /// One for each setting but those that are left out, and --config, --set and --stop-after.
  void declare(Flags& flags, std::initializer_list<std::string_view> left_out = {});

  TrainConfig config() const;
  /// Opens the device.
  RunOptions open(const Context& context) const;

 private:
  void declare_setting(Flags& flags, const TrainConfig::Setting& setting);

  TrainConfig config_;
  std::optional<std::string> config_file_;
  std::vector<std::string> assignments_;
  std::optional<int64_t> stop_after_;
};

}  // namespace weft::cli
