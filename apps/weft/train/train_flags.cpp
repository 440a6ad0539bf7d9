#include "train_flags.h"

#include <algorithm>

#include "core/fail.h"

namespace weft::cli {

void TrainFlags::declare(Flags& flags, std::initializer_list<std::string_view> left_out) {
  for (const TrainConfig::Setting& setting : TrainConfig::settings()) {
    if (std::ranges::count(left_out, setting.key) == 0) declare_setting(flags, setting);
  }
  flags.option("--config", config_file_, "A JSON object of settings, which flags override")
      .value_name("F.json");
  flags.option("--set", assignments_, "Any setting, such as bias=false; may repeat")
      .value_name("KEY=VALUE");
  flags.option("--stop-after", stop_after_, "Pause a run when it reaches this step").at_least(1);
}

void TrainFlags::declare_setting(Flags& flags, const TrainConfig::Setting& setting) {
  using Kind = TrainConfig::Setting::Kind;
  std::string name = message("--{}", setting.key);
  std::ranges::replace(name, '_', '-');
  const bool is_switch = setting.kind == Kind::boolean;
  flags.add({.name = name,
             .help = std::string(setting.help),
             .kind = is_switch                    ? Flag::Kind::boolean
                     : setting.kind == Kind::list ? Flag::Kind::repeated
                                                  : Flag::Kind::single,
             .placeholder = setting.kind == Kind::integer  ? "N"
                            : setting.kind == Kind::number ? "X"
                                                           : "TEXT",
             .store = [this, setting, is_switch](const Flag&, const std::string& text) {
               config_.set(setting.key, is_switch ? "true" : text);
             }});
}

TrainConfig TrainFlags::config() const {
  TrainConfig config = config_;
  for (const std::string& assignment : assignments_) config.set(assignment);
  if (config_file_) config.fill_from(TrainConfig::from_file(*config_file_));
  config.validate();
  return config;
}

RunOptions TrainFlags::open(const Context& context) const {
  return {.device = context.open_device(),
          .max_memory = context.max_memory.bytes,
          .stop_after = stop_after_,
          .on_download = download_reporter()};
}

}  // namespace weft::cli
