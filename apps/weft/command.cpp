#include "command.h"

#include <chrono>

#include "core/fail.h"
#include "output.h"

namespace weft::cli {
namespace {

class DownloadReporter {
 public:
  void operator()(const DownloadProgress& progress) {
    const Clock::time_point now = Clock::now();
    if (progress.file != file_) {
      file_ = progress.file;
      start_ = shown_ = now;
      first_bytes_ = progress.bytes;
      if (!is_terminal_ && progress.total >= large_file_bytes) {
        print_status(message("downloading {} ({})", file_, format_bytes(progress.total)));
      }
    }
    if (progress.finished) {
      print_status(message("downloaded {} ({})", file_, format_bytes(progress.bytes)));
    } else if (now - shown_ >= std::chrono::milliseconds(is_terminal_ ? 100 : 5000)) {
      shown_ = now;
      (is_terminal_ ? draw_transient_status : print_status)(describe(progress));
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr uint64_t large_file_bytes = 10 << 20;
  static constexpr size_t bar_width = 16;

  std::string describe(const DownloadProgress& progress) const {
    const double seconds = std::chrono::duration<double>(shown_ - start_).count();
    const auto gained =
        static_cast<double>(progress.bytes - std::min(first_bytes_, progress.bytes));
    const std::string rate = format_bytes(static_cast<uint64_t>(gained / seconds)) + "/s";
    if (progress.total == 0) return message("{} {}, {}", file_, format_bytes(progress.bytes), rate);
    std::string bar(bar_width * progress.bytes / progress.total, '#');
    bar.resize(bar_width, '.');
    return message("{} {}{}% of {}, {}", file_, is_terminal_ ? message("[{}] ", bar) : "",
                   100 * progress.bytes / progress.total, format_bytes(progress.total), rate);
  }

  bool is_terminal_ = status_can_redraw();
  std::string file_;
  uint64_t first_bytes_ = 0;
  Clock::time_point start_, shown_;
};

}  // namespace

std::vector<CommandEntry>& registered_commands() {
  static std::vector<CommandEntry> commands;
  return commands;
}

void Context::check_device_name() const {
  const bool is_numbered = device.starts_with("gpu:") && device.size() > 4 &&
                           device.find_first_not_of("0123456789", 4) == std::string::npos;
  if (device != "auto" && device != "cpu" && device != "gpu" && !is_numbered) {
    fail<ArgumentError>("--device", "'{}' is not one of auto, cpu, gpu and gpu:N", device);
  }
}

Device Context::open_device() const {
  Device opened = Device::open(device);
  opened.set_max_memory(max_memory.bytes);
  print_status("device: " + opened.describe());
  if (opened.info().kind == DeviceKind::software_gpu) {
    warn("this is a software adapter, which runs on the CPU; --device cpu is faster");
  }
  return opened;
}

std::function<void(const DownloadProgress&)> download_reporter() { return DownloadReporter(); }

std::filesystem::path fetch_model(std::string_view model, ModelParts parts) {
  return resolve_model(model, {.parts = parts, .on_progress = download_reporter()});
}

std::shared_ptr<const ModelFiles> open_model(std::string_view model, ModelParts parts) {
  return open_model_files(model, {.parts = parts, .on_progress = download_reporter()});
}

}  // namespace weft::cli
