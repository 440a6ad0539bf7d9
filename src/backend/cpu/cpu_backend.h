#pragma once

#include "backend/cpu/memory.h"
#include "core/backend.h"

namespace weft::cpu {

/// Runs every kernel at once, on the caller and the thread pool. Each family has its own file.
class CpuBackend final : public Backend {
 public:
  CpuBackend();

  const DeviceInfo& info() const override { return info_; }

  std::shared_ptr<Storage> allocate(size_t bytes) override { return memory_.allocate(bytes); }
  void write(const Tensor& contiguous, std::span<const std::byte> bytes) override;
  std::unique_ptr<PendingRead> start_read(const Tensor& contiguous) override;

  DeviceCounters counters() const override { return memory_.counters(); }
  void reset_peak_memory() override { memory_.reset_peak(); }
  void set_max_memory(uint64_t bytes) override { memory_.set_cap(bytes); }
  void release_cached_memory() override { memory_.release_cached(); }

  void elementwise(Formula formula, std::span<const Operand> inputs, DType compute,
                   const Tensor& out) override;
  void arange(double start, double step, const Tensor& out) override;
  void reduce(const ReduceArgs& args) override;
  void matmul(const MatmulArgs& args) override;
  void dequantize(const DequantizeArgs& args) override;
  void rope(const RopeArgs& args) override;
  void norm(const NormArgs& args) override;
  void norm_backward(const NormBackwardArgs& args) override;
  void softmax(const SoftmaxArgs& args) override;
  void cross_entropy(const CrossEntropyArgs& args) override;
  void gather_rows(const GatherRowsArgs& args) override;
  void scatter_add_rows(const ScatterAddRowsArgs& args) override;
  void attention(const AttentionArgs& args) override;
  void attention_backward(const AttentionBackwardArgs& args) override;
  void cached_attention(const CachedAttentionArgs& args) override;
  void sample(const SampleArgs& args) override;
  void random(const RandomArgs& args) override;
  void dropout(const DropoutArgs& args) override;
  void adamw(const AdamWArgs& args) override;
  void delta_update(const DeltaUpdateArgs& args) override;
  void delta_update_backward(const DeltaUpdateBackwardArgs& args) override;
  void delta_controls(const DeltaControlsArgs& args) override;
  void delta_controls_backward(const DeltaControlsBackwardArgs& args) override;
  void short_conv(const ShortConvArgs& args) override;
  void short_conv_weights(const ShortConvWeightsArgs& args) override;
  void scan(const ScanArgs& args) override;
  void sort(const SortArgs& args) override;
  void search_sorted(const SearchSortedArgs& args) override;
  void gather(const GatherArgs& args) override;
  void scatter(const ScatterArgs& args) override;
  void compact(const CompactArgs& args) override;
  void semiring_matmul(const SemiringMatmulArgs& args) override;
  void fused(const FusedArgs& args) override;
  void shader(const ShaderArgs& args) override;

 private:
  DeviceInfo info_;
  MemoryPool memory_;
};

}  // namespace weft::cpu
