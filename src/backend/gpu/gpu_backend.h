#pragma once

#include <memory>

#include "backend/gpu/launchers/launchers.h"
#include "backend/gpu/runtime/context.h"
#include "core/backend.h"

namespace weft::gpu {

class GpuBackend final : public Backend, public std::enable_shared_from_this<GpuBackend> {
 public:
  explicit GpuBackend(const Capabilities& capabilities);
  ~GpuBackend() override;

  Context& context() { return context_; }
  const DeviceInfo& info() const override { return info_; }

  std::shared_ptr<Storage> allocate(size_t bytes) override;
  void write(const Tensor& contiguous, std::span<const std::byte> bytes) override;
  std::unique_ptr<PendingRead> start_read(const Tensor& contiguous) override;

  void flush() override { locked()->queue.flush(); }
  void synchronize() override { locked()->queue.synchronize(); }
  std::unique_ptr<Recording> capture(const std::function<void()>& step) override;

  DeviceCounters counters() const override;
  void reset_peak_memory() override { locked()->pool.reset_peak(); }
  void set_max_memory(uint64_t bytes) override { locked()->pool.set_max_memory(bytes); }
  void release_cached_memory() override { locked()->pool.trim_to(0); }
  void set_profiling(bool enabled) override { locked()->queue.set_profiling(enabled); }
  std::vector<KernelTime> take_profile() override { return locked()->queue.take_profile(); }

  void elementwise(Formula formula, std::span<const Operand> inputs, DType compute,
                   const Tensor& out) override {
    gpu::elementwise(*locked(), formula, inputs, compute, out);
  }
  void arange(double start, double step, const Tensor& out) override {
    gpu::arange(*locked(), start, step, out);
  }
  void reduce(const ReduceArgs& args) override { gpu::reduce(*locked(), args); }
  void matmul(const MatmulArgs& args) override { gpu::matmul(*locked(), args); }
  void dequantize(const DequantizeArgs& args) override { gpu::dequantize(*locked(), args); }
  void rope(const RopeArgs& args) override { gpu::rope(*locked(), args); }
  void norm(const NormArgs& args) override { gpu::norm(*locked(), args); }
  void norm_backward(const NormBackwardArgs& args) override { gpu::norm_backward(*locked(), args); }
  void softmax(const SoftmaxArgs& args) override { gpu::softmax(*locked(), args); }
  void cross_entropy(const CrossEntropyArgs& args) override { gpu::cross_entropy(*locked(), args); }
  void gather_rows(const GatherRowsArgs& args) override { gpu::gather_rows(*locked(), args); }
  void scatter_add_rows(const ScatterAddRowsArgs& args) override {
    gpu::scatter_add_rows(*locked(), args);
  }
  void attention(const AttentionArgs& args) override { gpu::attention(*locked(), args); }
  void attention_backward(const AttentionBackwardArgs& args) override {
    gpu::attention_backward(*locked(), args);
  }
  void cached_attention(const CachedAttentionArgs& args) override {
    gpu::cached_attention(*locked(), args);
  }
  void sample(const SampleArgs& args) override { gpu::sample(*locked(), args); }
  void random(const RandomArgs& args) override { gpu::random(*locked(), args); }
  void dropout(const DropoutArgs& args) override { gpu::dropout(*locked(), args); }
  void adamw(const AdamWArgs& args) override { gpu::adamw(*locked(), args); }
  void delta_update(const DeltaUpdateArgs& args) override { gpu::delta_update(*locked(), args); }
  void delta_update_backward(const DeltaUpdateBackwardArgs& args) override {
    gpu::delta_update_backward(*locked(), args);
  }
  void delta_controls(const DeltaControlsArgs& args) override {
    gpu::delta_controls(*locked(), args);
  }
  void delta_controls_backward(const DeltaControlsBackwardArgs& args) override {
    gpu::delta_controls_backward(*locked(), args);
  }
  void short_conv(const ShortConvArgs& args) override { gpu::short_conv(*locked(), args); }
  void short_conv_weights(const ShortConvWeightsArgs& args) override {
    gpu::short_conv_weights(*locked(), args);
  }
  void scan(const ScanArgs& args) override { gpu::scan(*locked(), args); }
  void sort(const SortArgs& args) override { gpu::sort(*locked(), args); }
  void search_sorted(const SearchSortedArgs& args) override { gpu::search_sorted(*locked(), args); }
  void gather(const GatherArgs& args) override { gpu::gather(*locked(), args); }
  void scatter(const ScatterArgs& args) override { gpu::scatter(*locked(), args); }
  void compact(const CompactArgs& args) override { gpu::compact(*locked(), args); }
  void semiring_matmul(const SemiringMatmulArgs& args) override {
    gpu::semiring_matmul(*locked(), args);
  }
  void fused(const FusedArgs& args) override { gpu::fused(*locked(), args); }
  void shader(const ShaderArgs& args) override { gpu::shader(*locked(), args); }

 private:
  /// The context, with its mutex held until the end of the calling expression.
  struct Locked {
    Context& context;
    std::lock_guard<std::recursive_mutex> lock{context.mutex};

    Context& operator*() const { return context; }
    Context* operator->() const { return &context; }
  };
  Locked locked() const { return {context_}; }

  void log_profile();
  void save_trace();

  DeviceInfo info_;
  mutable Context context_;
  bool logs_profile_ = false;
  std::filesystem::path trace_file_;
};

/// Whether the environment sets the variable to anything but 0.
bool is_switched_on(const char* variable);

/// For a device that is not the CPU.
inline Context& context_of(const Device& device) {
  return static_cast<GpuBackend&>(device.backend()).context();
}

}  // namespace weft::gpu
