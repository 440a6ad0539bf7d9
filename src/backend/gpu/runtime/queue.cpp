#include "backend/gpu/runtime/queue.h"

#include <algorithm>

#include "core/fail.h"

namespace weft::gpu {
namespace {

constexpr size_t max_batch_commands = 256;
// Bounds how far the host runs ahead, and so what the driver holds for unfinished work.
constexpr size_t max_in_flight = 32;
// Uploads pass through host memory of the driver's, so large ones go in pieces.
constexpr size_t max_staged_bytes = 32 << 20;
// Small downloads, such as a token or a loss, share staging buffers of this size.
constexpr uint64_t small_download_bytes = 256 << 10;
constexpr size_t max_spare_staging = 8;

}  // namespace

Queue::Queue(const DriverDevice& driver, const Capabilities& capabilities)
    : driver_(driver),
      // Under half a second on the slowest GPUs of each kind.
      work_budget_(capabilities.adapter.kind == WEFT_ADAPTER_DISCRETE ? 4e11 : 5e10),
      has_timestamps_(capabilities.has(WEFT_FEATURE_TIMESTAMPS)),
      uniforms_(
          driver.create_buffer(WEFT_BUFFER_UNIFORM, max_batch_commands * parameter_slot_bytes)) {}

void Queue::push(const Command& command) {
  if (commands_.size() == max_batch_commands || pending_work_ + command.work > work_budget_) {
    flush();
  }
  commands_.push_back(command);
  pending_work_ += command.work;
  ++counters_.dispatches;
}

void Queue::flush() {
  if (!commands_.empty() || staged_bytes_ > 0) submit();
}

void Queue::synchronize() {
  flush();
  if (!in_flight_.empty()) driver_.wait(in_flight_.back()->handle());
  in_flight_.clear();
}

void Queue::submit(const WeftBinding& read_source, WeftHandle read_target) {
  const std::vector<Command> commands = std::exchange(commands_, {});
  pending_work_ = 0;
  staged_bytes_ = 0;

  std::vector<WeftDispatch> dispatches;
  std::vector<uint32_t> parameters;
  bool needs_uniforms = false;
  for (const Command& command : commands) {
    dispatches.push_back({command.pipeline->resource.handle(),
                          command.bind_group->handle(),
                          {command.groups[0], command.groups[1]},
                          static_cast<uint32_t>(4 * parameters.size())});
    parameters.insert(parameters.end(), command.parameters.begin(), command.parameters.end());
    needs_uniforms = needs_uniforms || !command.pipeline->immediates;
  }
  const uint64_t parameter_bytes = 4 * parameters.size();
  if (needs_uniforms) driver_.write({uniforms_.handle(), 0, parameter_bytes}, parameters.data());

  Resource timestamps;
  if (profiling_ && !commands.empty()) {
    timestamps = driver_.create_buffer(WEFT_BUFFER_READBACK, 16 * commands.size());
  }
  in_flight_.push_back(std::make_shared<Resource>(driver_.submit(
      {dispatches.data(), dispatches.size(), reinterpret_cast<const uint8_t*>(parameters.data()),
       parameter_bytes, read_source, read_target, timestamps.handle()})));
  ++counters_.submits;

  if (timestamps.handle() != 0) add_to_profile(commands, timestamps);
  if (in_flight_.size() > max_in_flight) {
    driver_.pace(*in_flight_.front());
    in_flight_.pop_front();
  }
}

void Queue::upload(WeftHandle buffer, uint64_t offset, std::span<const std::byte> bytes) {
  // A write overtakes commands that are not yet submitted.
  if (!commands_.empty()) submit();
  for (size_t done = 0; done < bytes.size(); done += max_staged_bytes) {
    const size_t piece = std::min(max_staged_bytes, bytes.size() - done);
    driver_.write({buffer, offset + done, piece}, &bytes[done]);
    staged_bytes_ += piece;
    if (staged_bytes_ >= max_staged_bytes) {
      if (!in_flight_.empty()) driver_.pace(*in_flight_.back());
      submit();
    }
  }
  counters_.bytes_uploaded += bytes.size();
}

Download Queue::start_download(const WeftBinding& source) {
  Download download{.capacity = std::max(source.bytes, small_download_bytes)};
  if (download.capacity == small_download_bytes && !spare_staging_.empty()) {
    download.staging = std::move(spare_staging_.back());
    spare_staging_.pop_back();
  } else {
    download.staging = driver_.create_buffer(WEFT_BUFFER_READBACK, download.capacity);
  }
  submit(source, download.staging.handle());
  download.submission = in_flight_.back();
  counters_.bytes_downloaded += source.bytes;
  return download;
}

void Queue::finish_download(Download& download, std::span<std::byte> destination) {
  driver_.wait(download.submission->handle());
  driver_.read(download.staging, destination);
  if (download.capacity == small_download_bytes && spare_staging_.size() < max_spare_staging) {
    spare_staging_.push_back(std::move(download.staging));
  }
}

void Queue::set_profiling(bool enabled) {
  if (enabled && !has_timestamps_) {
    warn("this adapter has no timestamps, so its kernels cannot be profiled");
    return;
  }
  flush();
  profiling_ = enabled;
}

void Queue::add_to_profile(std::span<const Command> commands, const Resource& timestamps) {
  std::vector<uint64_t> ticks(2 * commands.size());
  driver_.wait(in_flight_.back()->handle());
  driver_.read(timestamps, std::as_writable_bytes(std::span(ticks)));
  const double seconds_per_tick = driver_.seconds_per_tick();
  for (size_t i = 0; i < commands.size(); ++i) {
    std::string name = commands[i].pipeline->name;
    if (commands[i].sizes.rank() > 0) name += " " + to_string(commands[i].sizes);
    KernelTime& time = profile_.try_emplace(name, KernelTime{name}).first->second;
    ++time.calls;
    time.seconds += static_cast<double>(ticks[2 * i + 1] - ticks[2 * i]) * seconds_per_tick;
  }
}

std::vector<KernelTime> Queue::take_profile() {
  flush();
  std::vector<KernelTime> times;
  for (auto& [name, time] : std::exchange(profile_, {})) times.push_back(std::move(time));
  std::sort(times.begin(), times.end(),
            [](const KernelTime& a, const KernelTime& b) { return a.seconds > b.seconds; });
  return times;
}

}  // namespace weft::gpu
