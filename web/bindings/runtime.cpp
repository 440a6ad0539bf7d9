// The commands of the runtime itself.

#include <algorithm>
#include <optional>

#include "call.h"

namespace weft::web {
namespace {

uint64_t memory_cap = 0;

std::optional<Device>& opened_device() {
  static std::optional<Device> device;
  return device;
}

Task open_device(Call& call) {
  set_log_sink([](LogLevel level, std::string_view text) {
    post(Json::object({{"log", text}, {"level", level == LogLevel::info ? "info" : "warning"}}));
  });
  const Device& device =
      opened_device().emplace(call["gpu"].as<bool>() ? Device::gpu() : Device::cpu());
  memory_cap = call["maxMemory"].value_or<uint64_t>(0);
  device.set_max_memory(memory_cap);

  const DeviceInfo& info = device.info();
  Json limits = Json::object();
  for (const auto& [name, value] : info.limits) limits.set(name, value);
  co_return Json::object({{"id", info.id},
                          {"name", info.name},
                          {"kind", to_string(info.kind)},
                          {"features", info.features},
                          {"limits", limits}});
}

Task device_bytes(Call& /*call*/) { co_return runtime_device().counters().bytes_in_use; }

Task close_handle(Call& call) {
  close_object(call["handle"].as<int32_t>());
  co_return Json();
}

Task release_memory(Call& /*call*/) {
  runtime_device().release_cached_memory();
  co_return Json();
}

const Command open_command("open", open_device);
const Command device_bytes_command("deviceBytes", device_bytes);
const Command close_command("close", close_handle);
const Command release_memory_command("releaseMemory", release_memory);

}  // namespace

const Device& runtime_device() { return opened_device().value(); }

std::optional<uint64_t> memory_left() {
  constexpr uint64_t wasm_limit = uint64_t{4} << 30;
  uint64_t limit = memory_cap;
  if (runtime_device().is_cpu() && (limit == 0 || limit > wasm_limit)) limit = wasm_limit;
  if (limit == 0) return std::nullopt;
  return limit - std::min(limit, runtime_device().counters().bytes_in_use);
}

}  // namespace weft::web
