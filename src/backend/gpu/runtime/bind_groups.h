#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "backend/gpu/runtime/driver_device.h"

namespace weft::gpu {

struct BindGroup {
  Resource resource;
  std::vector<WeftBinding> bindings;
};

/// Remembers bind groups: the pool hands out the same buffers, so a loop needs the same ones again.
class BindGroups {
 public:
  explicit BindGroups(const DriverDevice& driver) : driver_(driver) {}

  std::shared_ptr<BindGroup> get(WeftHandle pipeline, std::span<const WeftBinding> bindings) {
    key_.assign(reinterpret_cast<const char*>(bindings.data()), bindings.size_bytes());
    key_.append(reinterpret_cast<const char*>(&pipeline), sizeof pipeline);
    if (const auto found = groups_.find(key_); found != groups_.end()) return found->second;
    if (groups_.size() == max_groups) clear();
    auto group = std::make_shared<BindGroup>(BindGroup{
        driver_.create_bind_group(pipeline, bindings), {bindings.begin(), bindings.end()}});
    return groups_.emplace(key_, std::move(group)).first->second;
  }

  /// A bind group keeps its buffers alive, so call this after freeing one.
  void clear() { groups_.clear(); }

 private:
  static constexpr size_t max_groups = 8192;

  const DriverDevice& driver_;
  std::string key_;  // kept for its memory
  std::unordered_map<std::string, std::shared_ptr<BindGroup>> groups_;
};

}  // namespace weft::gpu
