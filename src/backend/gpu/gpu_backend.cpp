#include "backend/gpu/gpu_backend.h"

#include <cstring>

#include "backend/gpu/adapters.h"
#include "backend/gpu/block_transfers.h"
#include "backend/gpu/shader/launch.h"
#include "core/deferral.h"
#include "core/environment.h"
#include "core/fail.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

class GpuRead final : public PendingRead {
 public:
  GpuRead(std::shared_ptr<GpuBackend> backend, Download download)
      : backend_(std::move(backend)), download_(std::move(download)) {}
  ~GpuRead() override {
    const std::lock_guard lock(backend_->context().mutex);
    download_.reset();
  }

  bool ready() override {
    const std::lock_guard lock(backend_->context().mutex);
    return backend_->context().queue.is_ready(*download_);
  }

  void finish(std::span<std::byte> destination) override {
    const std::lock_guard lock(backend_->context().mutex);
    backend_->context().queue.finish_download(*download_, destination);
  }

 private:
  std::shared_ptr<GpuBackend> backend_;
  std::optional<Download> download_;
};

/// The same elements at the start of a buffer of their own.
Tensor fresh_like(const Tensor& tensor) {
  return Tensor::empty(tensor.shape(), tensor.dtype(), tensor.device());
}

}  // namespace

bool is_switched_on(const char* variable) {
  const std::string value = platform::environment(variable);
  return !value.empty() && value != "0";
}

GpuBackend::GpuBackend(const Capabilities& capabilities)
    : info_(capabilities.describe()), context_(capabilities) {
  logs_profile_ = is_switched_on("WEFT_PROFILE");
  if (logs_profile_) context_.queue.set_profiling(true);
  trace_file_ = platform::environment("WEFT_TRACE");
  if (!trace_file_.empty()) context_.queue.trace_into(std::make_shared<Timeline>(info_.name));
}

GpuBackend::~GpuBackend() {
  try {
    if (logs_profile_) log_profile();
    if (!trace_file_.empty()) save_trace();
    if (!context_.pipelines.empty()) {
      save_pipeline_file(context_.capabilities, context_.driver.pipeline_cache());
    }
  } catch (const std::exception&) {
    return;  // the device was lost, which whoever used it has heard already
  }
}

void GpuBackend::log_profile() {
  const std::vector<KernelTime> times = context_.queue.take_profile();
  double total = 0;
  for (const KernelTime& time : times) total += time.seconds;
  std::string table = message("{:<48}{:>9}{:>11}{:>10}{:>8}", "GPU time by kernel", "calls",
                              "total ms", "mean us", "share");
  for (const KernelTime& time : times) {
    table += message("\n{:<48}{:>9}{:>11.3f}{:>10.1f}{:>7.1f}%", time.kernel, time.calls,
                     1e3 * time.seconds, 1e6 * time.seconds / static_cast<double>(time.calls),
                     100 * time.seconds / total);
  }
  log_message(LogLevel::info, table);
}

void GpuBackend::save_trace() {
  try {
    if (const auto timeline = context_.queue.trace_into(nullptr)) timeline->save(trace_file_);
  } catch (const IoError& error) {
    warn("the trace is lost: {}", error.what());
  }
}

std::shared_ptr<Storage> GpuBackend::allocate(size_t bytes) {
  const Locked context = locked();
  return context->pool.allocate(bytes, context->capture ? context->capture->arena() : nullptr);
}

void GpuBackend::write(const Tensor& contiguous, std::span<const std::byte> bytes) {
  run_deferred();
  if (is_quantized(contiguous.dtype())) return write_blocks(contiguous, bytes);
  const Locked context = locked();
  if (context->capture != nullptr) context->capture->note_transfer("uploads a tensor");
  const GpuStorage& storage = gpu_storage(contiguous);
  const uint64_t start = byte_size(contiguous.dtype(), contiguous.offset());
  const size_t tail = bytes.size() % 4;

  // Uploads are whole words, so a kernel places a part of a word that has neighbours.
  if (start % 4 != 0 || (tail != 0 && start + bytes.size() != storage.bytes())) {
    const Tensor aligned = fresh_like(contiguous);
    write(aligned, bytes);
    return view::copy(aligned, contiguous);
  }
  const WeftHandle buffer = storage.buffer().resource.handle();
  const uint64_t at = storage.buffer().start + start;
  context->queue.upload(buffer, at, bytes.first(bytes.size() - tail));
  if (tail != 0) {
    std::array<std::byte, 4> word{};
    std::memcpy(word.data(), bytes.last(tail).data(), tail);
    context->queue.upload(buffer, at + bytes.size() - tail, word);
  }
}

std::unique_ptr<PendingRead> GpuBackend::start_read(const Tensor& contiguous) {
  run_deferred();
  if (is_quantized(contiguous.dtype())) return start_reading_blocks(contiguous);
  const Locked context = locked();
  if (context->capture != nullptr) context->capture->note_transfer("reads a value on the host");
  const uint64_t start = byte_size(contiguous.dtype(), contiguous.offset());
  if (start % 4 != 0) {
    const Tensor aligned = fresh_like(contiguous);
    view::copy(contiguous, aligned);
    return start_read(aligned);
  }
  const uint64_t bytes = round_up(byte_size(contiguous.dtype(), contiguous.numel()), 4);
  const Buffer& buffer = gpu_storage(contiguous).buffer();
  if (context->checks) context->checks->check_report("a replayed kernel");
  return std::make_unique<GpuRead>(
      shared_from_this(),
      context->queue.start_download({buffer.resource.handle(), buffer.start + start, bytes}));
}

std::unique_ptr<Recording> GpuBackend::capture(const std::function<void()>& step) {
  run_deferred();
  const Locked context = locked();
  auto capture = std::make_unique<Capture>(*context);
  context->capture = capture.get();
  try {
    step();
    run_deferred();
  } catch (...) {
    context->capture = nullptr;
    throw;
  }
  context->capture = nullptr;
  if (capture->transfer() == nullptr) return capture;
  warn("a repeated step {}, so it cannot be captured and runs more slowly", capture->transfer());
  return nullptr;
}

DeviceCounters GpuBackend::counters() const {
  const Locked context = locked();
  DeviceCounters counters = context->queue.counters();
  context->pool.report(counters);
  return counters;
}

void call_in_replays(const Device& device, const std::function<void()>& effect) {
  run_deferred();
  Context& context = context_of(device);
  const std::lock_guard lock(context.mutex);
  if (context.capture != nullptr) context.capture->add_effect(effect);
}

void limit_submissions(const Device& device, double seconds, int max_queued) {
  context_of(device).queue.set_limits(seconds, max_queued);
}

}  // namespace weft::gpu
