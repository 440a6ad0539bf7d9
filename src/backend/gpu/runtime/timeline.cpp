#include "backend/gpu/runtime/timeline.h"

#include <algorithm>
#include <chrono>
#include <limits>

#include "backend/gpu/runtime/small_files.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

constexpr int gpu_track = 1, host_track = 2;

// The JSON writer is in a higher layer, and a trace has only these few strings.
std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const bool is_special = c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ';
    result += is_special ? message("\\u{:04x}", int{c}) : std::string(1, c);
  }
  return result + '"';
}

std::string track_name(int track, std::string_view name) {
  return message(R"({{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":{}}}}})",
                 track, json_string(name));
}

std::string trace_event(int track, std::string_view name, std::string_view label, Interval time,
                        double origin, std::string_view arguments) {
  return message(
      ",\n"
      R"({{"ph":"X","name":{},"cat":{},"pid":1,"tid":{},)"
      R"("ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
      json_string(name), json_string(label), track, 1e6 * (time.start - origin),
      1e6 * (time.end - time.start), arguments);
}

}  // namespace

double host_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Timeline::add_batch(Interval submitted, std::vector<Kernel> kernels) {
  if (kernels.empty() || kernel_count_ >= max_kernels) return;
  kernel_count_ += kernels.size();
  batches_.push_back({label_, submitted, std::move(kernels)});
  if (kernel_count_ >= max_kernels) warn("the trace is full, with {} kernels", kernel_count_);
}

void Timeline::save(const std::filesystem::path& path) const {
  // The clocks share no zero. The GPU's is set as early as lets no batch precede its submission.
  double host_lead = std::numeric_limits<double>::lowest();
  for (const Batch& batch : batches_) {
    host_lead = std::max(host_lead, batch.submitted.start - batch.kernels.front().time.start);
  }
  std::string text = "{\"traceEvents\":[\n" + track_name(gpu_track, device_) + ",\n" +
                     track_name(host_track, "host");
  for (const Batch& batch : batches_) {
    const double origin = batches_.front().submitted.start;
    text += trace_event(host_track, "submit", batch.label, batch.submitted, origin,
                        message(R"("dispatches":{})", batch.kernels.size()));
    for (const Kernel& kernel : batch.kernels) {
      text += trace_event(gpu_track, kernel.name, batch.label, kernel.time, origin - host_lead,
                          message(R"("sizes":{},"flops":{:.0f},"bytes":{:.0f})",
                                  json_string(kernel.sizes), kernel.flops, kernel.bytes));
    }
  }
  replace_file(path, text + "\n]}\n");
}

}  // namespace weft::gpu
