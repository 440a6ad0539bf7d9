#include "command.h"
#include "output.h"

namespace weft::cli {
namespace {

Json to_json(const DeviceInfo& device) {
  Json limits = Json::object();
  for (const auto& [name, value] : device.limits) limits.set(name, value);
  return Json::object({{"id", device.id},
                       {"name", device.name},
                       {"kind", to_string(device.kind)},
                       {"driver", device.driver},
                       {"features", device.features},
                       {"limits", limits}});
}

class Devices final : public Command {
  void declare(Flags& /*flags*/) override {}

  void run(const Context& context) override {
    Json list = Json::array();
    std::vector<std::vector<std::string>> rows = {{"ID", "NAME", "KIND", "DRIVER", "FEATURES"}};
    for (const DeviceInfo& device : Device::list()) {
      list.push_back(to_json(device));
      rows.push_back({device.id, device.name, std::string(to_string(device.kind)), device.driver,
                      join(device.features, " ")});
    }
    if (context.json) return print_json(list);
    print_table(rows, "lllll");
    if (list.items().size() == 1) print_status("no GPU adapter was found");
  }
};

const Registration<Devices> devices_command("devices", "List the CPU and the GPU adapters");

}  // namespace
}  // namespace weft::cli
