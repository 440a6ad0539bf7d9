#include "backend/gpu/runtime/bounds_checks.h"

#include <array>

#include "core/fail.h"

namespace weft::gpu {
namespace {

using Guard = std::array<std::byte, BoundsChecks::guard_bytes>;

// As f32 or f16 it is NaN, which would show in any result.
Guard whole_guard() {
  Guard guard;
  guard.fill(std::byte{0xFF});
  return guard;
}

constexpr std::string_view check_in_wgsl = R"(
@group(0) @binding({}) var<storage, read_write> bounds_report: vec4u;
fn checked_index(which: u32, length: u32, index: u32) -> u32 {{
  if index >= length {{ bounds_report = vec4(1u, which, index, length); }}
  return min(index, length - 1u);
}}
)";

/// The number of a binding whose name ends the text, as in "binding12"; else empty.
std::string_view binding_at_end(std::string_view text) {
  const size_t digits = text.find_last_not_of("0123456789") + 1;
  return text.substr(0, digits).ends_with("binding") ? text.substr(digits) : std::string_view();
}

}  // namespace

BoundsChecks::BoundsChecks(const DriverDevice& driver, Queue& queue)
    : queue_(queue), report_(driver.create_buffer(WEFT_BUFFER_STORAGE, sizeof(Report))) {
  clear_report();
}

std::string BoundsChecks::instrumented(std::string_view wgsl, size_t report_binding) {
  std::string text;
  std::vector<bool> brackets;  // whether each open one indexes a binding
  for (size_t i = 0; i < wgsl.size(); ++i) {
    if (wgsl[i] == ']' && !brackets.empty()) {
      text += brackets.back() ? "))" : "";
      brackets.pop_back();
    }
    text += wgsl[i];
    if (wgsl[i] != '[') continue;
    const std::string_view number = binding_at_end(wgsl.substr(0, i));
    brackets.push_back(!number.empty());
    if (!number.empty())
      text += message("checked_index({0}u, arrayLength(&binding{0}), u32(", number);
  }
  return text + message(check_in_wgsl, report_binding);
}

void BoundsChecks::write_guards(WeftHandle buffer, uint64_t bytes) const {
  for (const uint64_t at : {uint64_t{0}, bytes - guard_bytes})
    queue_.upload(buffer, at, whole_guard());
}

void BoundsChecks::check_report(std::string_view kernel,
                                std::span<const std::string> operands) const {
  Report found{};
  download(report(), &found);
  if (found.faulted == 0) return;
  clear_report();
  fail<DeviceError>(kernel, "it reached entry {} of {}, which has {}", found.index,
                    found.binding < operands.size() ? operands[found.binding] : "a tensor",
                    found.length);
}

void BoundsChecks::check_guards(std::string_view kernel, WeftHandle buffer, uint64_t bytes) const {
  for (const uint64_t at : {uint64_t{0}, bytes - guard_bytes}) {
    Guard guard{};
    download({buffer, at, guard_bytes}, guard.data());
    if (guard == whole_guard()) continue;
    write_guards(buffer, bytes);
    fail<DeviceError>(kernel, "the guard {} a buffer was overwritten",
                      at == 0 ? "before" : "after");
  }
}

void BoundsChecks::clear_report() const {
  queue_.upload(report_.handle(), 0, std::array<std::byte, sizeof(Report)>());
}

void BoundsChecks::download(const WeftBinding& source, void* destination) const {
  Download pending = queue_.start_download(source, /*is_counted=*/false);  // not the op's own
  queue_.finish_download(pending,
                         {static_cast<std::byte*>(destination), static_cast<size_t>(source.bytes)});
}

}  // namespace weft::gpu
