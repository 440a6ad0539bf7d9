#include "backend/gpu/runtime/queue.h"

#include <algorithm>
#include <chrono>

#include "backend/gpu/adapters.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

constexpr size_t max_batch_commands = 256;
// After a wait the GPU is idle, so eager batches start short. Each submission costs it about 13 µs,
// so they grow, but slowly enough for the host to have the next one ready.
constexpr size_t first_eager_commands = 10, eager_growth = 4, most_eager_commands = 32;
// Uploads pass through host memory of the driver's, so large ones go in pieces.
constexpr size_t max_staged_bytes = 32 << 20;
// Small downloads, such as a token or a loss, share staging buffers of this size.
constexpr uint64_t small_download_bytes = 256 << 10;
constexpr size_t max_spare_staging = 8;

/// Under a limit on time, what a slow bus copies within it.
size_t staging_limit(double seconds) {
  constexpr double bytes_a_second = 4e9;
  if (seconds == 0) return max_staged_bytes;
  const double bytes = std::clamp<double>(seconds * bytes_a_second, 256 << 10, max_staged_bytes);
  return static_cast<size_t>(bytes) / 4 * 4;
}

}  // namespace

Queue::Queue(const DriverDevice& driver, const Capabilities& capabilities)
    : driver_(driver),
      // Under half a second on the slowest GPUs of each kind.
      work_budget_(capabilities.adapter.kind == WEFT_ADAPTER_DISCRETE ? 4e11 : 5e10),
      has_timestamps_(capabilities.has(WEFT_FEATURE_TIMESTAMPS)),
      shares_the_cpu_(capabilities.adapter.kind == WEFT_ADAPTER_SOFTWARE),
      uniforms_(
          driver.create_buffer(WEFT_BUFFER_UNIFORM, max_batch_commands * parameter_slot_bytes)),
      max_in_flight_(max_queued_submissions),
      pacer_(capabilities.adapter.kind == WEFT_ADAPTER_SOFTWARE ? 1e9 : 2 * work_budget_) {}

void Queue::set_limits(double seconds, size_t max_in_flight) {
  seconds_limit_ = seconds;
  max_in_flight_ = max_in_flight;
}

void Queue::push(const Command& command) {
  const double limit = seconds_limit_;
  const uint32_t groups = command.divisible_groups;
  if (limit == 0 || groups == 0) return append(command, limit);
  Command run = command;
  for (uint32_t first = 0; first < groups; first += run.groups[0]) {
    // Each run may teach the pacer something, so the next is sized afresh.
    run.groups = {std::min<uint32_t>(
                      {pacer_.groups_within(command, limit), groups - first, max_groups_an_axis}),
                  1};
    run.parameters[0] = first;
    const double share = static_cast<double>(run.groups[0]) / groups;
    run.work = share * command.work;
    run.flops = share * command.flops;
    run.bytes = share * command.bytes;
    append(run, limit);
  }
}

void Queue::append(const Command& command, double seconds_limit) {
  const double seconds = seconds_limit > 0 ? pacer_.seconds_for(command) : 0;
  if (commands_.size() == max_batch_commands || pending_work_ + command.work > work_budget_ ||
      pending_seconds_ + seconds > seconds_limit) {
    flush();
  }
  pending_seconds_ += seconds;
  if (commands_.empty()) commands_.reserve(most_eager_commands);
  commands_.push_back(command);
  pending_work_ += command.work;
  ++counters_.dispatches;
}

void Queue::flush_if_due() {
  if (commands_.size() < std::max(due_commands_, first_eager_commands)) return;
  due_commands_ = std::min(commands_.size() + eager_growth, most_eager_commands);
  submit();
}

void Queue::flush() {
  if (!commands_.empty() || staged_bytes_ > 0) submit();
}

void Queue::synchronize() {
  flush();
  if (!in_flight_.empty()) driver_.wait(in_flight_.back()->handle());
  in_flight_.clear();
  due_commands_ = 0;
}

void Queue::submit(const WeftBinding& read_source, WeftHandle read_target) {
  std::vector<WeftDispatch> dispatches;
  std::vector<uint32_t> parameters;
  dispatches.reserve(commands_.size());
  parameters.reserve(commands_.size() * parameter_slot_bytes / 4);
  bool needs_uniforms = false;
  for (const Command& command : commands_) {
    dispatches.push_back({command.pipeline->resource.handle(),
                          command.bind_group->resource.handle(),
                          {command.groups[0], command.groups[1]},
                          static_cast<uint32_t>(4 * parameters.size())});
    parameters.insert(parameters.end(), command.parameters.begin(), command.parameters.end());
    needs_uniforms = needs_uniforms || !command.pipeline->immediates;
  }
  while (in_flight_.size() >= max_in_flight_) {
    driver_.pace(*in_flight_.front());
    in_flight_.pop_front();
  }
  collect_times();

  const uint64_t parameter_bytes = 4 * parameters.size();
  if (needs_uniforms) driver_.write({uniforms_.handle(), 0, parameter_bytes}, parameters.data());

  const double start = host_seconds();
  Resource timestamps;
  if (should_time(commands_)) {
    timestamps = driver_.create_buffer(WEFT_BUFFER_READBACK, 16 * commands_.size());
  }
  // Only now: if memory ran out above, the commands must wait for the next attempt.
  std::vector<Command> commands = std::exchange(commands_, {});
  pending_work_ = 0;
  pending_seconds_ = 0;
  staged_bytes_ = 0;
  in_flight_.push_back(std::make_shared<Resource>(driver_.submit(
      {dispatches.data(), dispatches.size(), reinterpret_cast<const uint8_t*>(parameters.data()),
       parameter_bytes, read_source, read_target, timestamps.handle()})));
  ++counters_.submits;

  if (timestamps.handle() == 0) return;
  timed_.push_back(
      {std::move(commands), std::move(timestamps), in_flight_.back(), {start, host_seconds()}});
}

bool Queue::has_pending_use(WeftHandle buffer) const {
  return std::ranges::any_of(commands_, [&](const Command& command) {
    return std::ranges::count(command.bind_group->bindings, buffer, &WeftBinding::buffer) > 0;
  });
}

void Queue::upload(WeftHandle buffer, uint64_t offset, std::span<const std::byte> bytes) {
  // A write overtakes commands that are not yet submitted.
  if (has_pending_use(buffer)) submit();
  const size_t most = staging_limit(seconds_limit_);
  for (size_t done = 0; done < bytes.size(); done += most) {
    const size_t piece = std::min(most, bytes.size() - done);
    driver_.write({buffer, offset + done, piece}, &bytes[done]);
    staged_bytes_ += piece;
    if (staged_bytes_ >= most) {
      if (!in_flight_.empty()) driver_.pace(*in_flight_.back());
      submit();
    }
  }
  counters_.bytes_uploaded += bytes.size();
}

Download Queue::start_download(const WeftBinding& source, bool is_counted) {
  Download download{.capacity = std::max(source.bytes, small_download_bytes)};
  if (download.capacity == small_download_bytes && !spare_staging_.empty()) {
    download.staging = std::move(spare_staging_.back());
    spare_staging_.pop_back();
  } else {
    download.staging = driver_.create_buffer(WEFT_BUFFER_READBACK, download.capacity);
  }
  submit(source, download.staging.handle());
  download.submission = in_flight_.back();
  if (is_counted) counters_.bytes_downloaded += source.bytes;
  return download;
}

// Waking a thread takes about 0.2 ms, so while waits are short it stays awake through them.
// Under a budget, the app has better uses for the core.
void Queue::wait_closely(const Resource& submission) {
  constexpr std::chrono::milliseconds short_wait(3);
  const auto deadline = std::chrono::steady_clock::now() + short_wait;
  const auto is_short = [&] { return std::chrono::steady_clock::now() < deadline; };
  while (stays_awake_ && !driver_.is_done(submission) && is_short()) {
  }
  driver_.wait(submission.handle());
  stays_awake_ = !shares_the_cpu_ && seconds_limit_ == 0 && is_short();
}

void Queue::finish_download(Download& download, std::span<std::byte> destination) {
  wait_closely(*download.submission);
  if (!in_flight_.empty() && download.submission == in_flight_.back()) due_commands_ = 0;
  driver_.read(download.staging, destination);
  if (download.capacity == small_download_bytes && spare_staging_.size() < max_spare_staging) {
    spare_staging_.push_back(std::move(download.staging));
  }
}

bool Queue::can_time() const {
  if (!has_timestamps_) warn("this adapter has no timestamps, so its kernels cannot be timed");
  return has_timestamps_;
}

void Queue::set_profiling(bool enabled) {
  if (enabled && !can_time()) return;
  collect_all_times();
  profiling_ = enabled;
}

std::shared_ptr<Timeline> Queue::trace_into(std::shared_ptr<Timeline> timeline) {
  if (timeline != nullptr && !can_time()) return nullptr;
  collect_all_times();
  return std::exchange(timeline_, std::move(timeline));
}

bool Queue::should_time(std::span<const Command> commands) const {
  if (profiling_ || timeline_ != nullptr) return !commands.empty();
  if (seconds_limit_ == 0 || !has_timestamps_) return false;
  return std::ranges::any_of(commands, [&](const Command& command) {
    return pacer_.wants_time_of(command, counters_.submits);
  });
}

void Queue::collect_times() {
  while (!timed_.empty() && driver_.is_done(*timed_.front().submission)) {
    const TimedBatch batch = std::move(timed_.front());
    timed_.pop_front();
    std::vector<uint64_t> ticks(2 * batch.commands.size());
    driver_.read(batch.timestamps, std::as_writable_bytes(std::span(ticks)));
    const double seconds_per_tick = driver_.seconds_per_tick();
    if (first_tick_ == 0) first_tick_ = ticks.front();
    std::vector<Timeline::Kernel> traced;
    for (size_t i = 0; i < batch.commands.size(); ++i) {
      const uint64_t first = ticks[2 * i], last = ticks[2 * i + 1];
      if (last < first) continue;  // the GPU's clock was reset
      const Command& command = batch.commands[i];
      const double seconds = static_cast<double>(last - first) * seconds_per_tick;
      pacer_.learn(command, seconds, counters_.submits);
      if (profiling_) add_to_profile(command, seconds);
      if (timeline_ == nullptr || first < first_tick_) continue;
      const double start = static_cast<double>(first - first_tick_) * seconds_per_tick;
      traced.push_back({command.pipeline->name,
                        to_string(command.sizes),
                        {start, start + seconds},
                        command.flops,
                        command.bytes});
    }
    if (timeline_ != nullptr) timeline_->add_batch(batch.submitted, std::move(traced));
  }
}

void Queue::collect_all_times() {
  flush();
  if (timed_.empty()) return;
  synchronize();
  collect_times();
}

void Queue::add_to_profile(const Command& command, double seconds) {
  std::string name = command.pipeline->name;
  if (command.sizes.rank() > 0) name += " " + to_string(command.sizes);
  KernelTime& time = profile_.try_emplace(name, KernelTime{name}).first->second;
  ++time.calls;
  time.seconds += seconds;
}

std::vector<KernelTime> Queue::take_profile() {
  collect_all_times();
  std::vector<KernelTime> times;
  for (auto& [name, time] : std::exchange(profile_, {})) times.push_back(std::move(time));
  std::sort(times.begin(), times.end(),
            [](const KernelTime& a, const KernelTime& b) { return a.seconds > b.seconds; });
  return times;
}

}  // namespace weft::gpu
