#include <algorithm>

#include "core/fail.h"
#include "generate/native/job_state.h"
#include "weft/io/hub.h"
#include "weft/models/load.h"

namespace weft {
namespace {

/// Follows a load through the bytes of weights that it asks for, and stops it there.
struct WeightMeter {
  void count(uint64_t bytes) {
    job.throw_if_cancelled();
    const double share = static_cast<double>(read += bytes) / static_cast<double>(total);
    job.loaded = std::clamp(share, job.loaded.load(), 1.0);
  }

  Job::State& job;
  std::atomic<uint64_t> read = 0;
  uint64_t total = 0;
};

class MeteredSource final : public ByteSource {
 public:
  MeteredSource(std::shared_ptr<const ByteSource> source, WeightMeter& meter)
      : ByteSource(source->name(), source->size()), source_(std::move(source)), meter_(meter) {
    meter_.total += size();
  }

 private:
  void read_range(uint64_t offset, std::span<std::byte> destination) const override {
    meter_.count(destination.size());
    source_->read(offset, destination);
  }
  std::shared_ptr<std::byte> map_range(uint64_t offset, size_t count) const override {
    std::shared_ptr<std::byte> memory = source_->map(offset, count);
    if (memory) meter_.count(count);
    return memory;
  }

  std::shared_ptr<const ByteSource> source_;
  WeightMeter& meter_;
};

class MeteredFiles final : public ModelFiles {
 public:
  MeteredFiles(const ModelFiles& files, WeightMeter& meter)
      : ModelFiles(files.name()), files_(files), meter_(meter) {}

  bool contains(std::string_view file) const override { return files_.contains(file); }

 private:
  std::shared_ptr<const ByteSource> open_existing(std::string_view file) const override {
    if (!file.ends_with(".safetensors") && !file.ends_with(".gguf")) return files_.open(file);
    return std::make_shared<MeteredSource>(files_.open(file), meter_);
  }

  const ModelFiles& files_;
  WeightMeter& meter_;
};

void load_for(Job::State& job, const ModelFiles& files, const LoadJobOptions& options) {
  LoadedModel loaded;
  if (Tokenizer::present_in(files)) {
    loaded.tokenizer = Tokenizer::load(files);
    loaded.chat_template = ChatTemplate::find_source(files).value_or("");
  }
  job.throw_if_cancelled();
  const Device device = options.device ? *options.device : Device::automatic();
  WeightMeter meter{job};
  loaded.model = load_model(MeteredFiles(files, meter), {device, options.dtype});
  device.synchronize();
  job.loaded = 1;
  job.set_model(std::move(loaded));
}

}  // namespace

LoadJob start_loading(std::string model, LoadJobOptions options) {
  return LoadJob(
      Job::State::start([name = std::move(model), settings = std::move(options)](Job::State& job) {
        uint64_t of_finished_files = 0;
        const auto on_progress = [&](const DownloadProgress& progress) {
          job.downloaded_bytes = of_finished_files + progress.bytes;
          if (progress.finished) of_finished_files += progress.bytes;
          job.throw_if_cancelled();
        };
        load_for(job, *open_model_files(name, {.on_progress = on_progress}), settings);
      }));
}

LoadJob start_loading(std::shared_ptr<const ModelFiles> files, LoadJobOptions options) {
  if (!files) fail<ArgumentError>("load", "the files are null");
  return LoadJob(Job::State::start([held = std::move(files), settings = std::move(options)](
                                       Job::State& job) { load_for(job, *held, settings); }));
}

}  // namespace weft
