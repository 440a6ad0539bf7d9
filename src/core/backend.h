#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/kernel_args.h"
#include "core/storage.h"

namespace weft {

// In formulas.h.
enum class Formula;
enum class FormulaDomain;
// In delta_kernel_args.h.
struct DeltaUpdateArgs;
struct DeltaUpdateBackwardArgs;
struct DeltaControlsArgs;
struct DeltaControlsBackwardArgs;
struct ShortConvArgs;
struct ShortConvWeightsArgs;
// In order_kernel_args.h.
struct ScanArgs;
struct SortArgs;
// In index_kernel_args.h.
struct SearchSortedArgs;
struct GatherArgs;
struct ScatterArgs;
struct CompactArgs;
// In semiring_kernel_args.h.
struct SemiringMatmulArgs;
// In program_kernel_args.h.
struct FusedArgs;
struct ShaderArgs;

/// Bytes on their way to the host.
class PendingRead {
 public:
  virtual ~PendingRead() = default;
  virtual bool ready() = 0;
  /// Waits, and copies the bytes out. Called once at most.
  virtual void finish(std::span<std::byte> destination) = 0;
};

/// Captured work, with the memory that it needs.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() = 0;
};

/// A device's memory and kernels. Calls take effect in order, though perhaps later.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;

  /// The contents are arbitrary.
  virtual std::shared_ptr<Storage> allocate(size_t bytes) = 0;
  /// Both speak GGUF's bytes for a quantized tensor, however the device arranges them.
  virtual void write(const Tensor& contiguous, std::span<const std::byte> bytes) = 0;
  virtual std::unique_ptr<PendingRead> start_read(const Tensor& contiguous) = 0;

  virtual void flush() {}
  virtual void synchronize() {}
  /// Runs `step` once. Returns its work, or null if that cannot be replayed.
  virtual std::unique_ptr<Recording> capture(const std::function<void()>& step) {
    step();
    return nullptr;
  }

  virtual DeviceCounters counters() const = 0;
  virtual void reset_peak_memory() = 0;
  virtual void set_max_memory(uint64_t bytes) = 0;
  virtual void release_cached_memory() = 0;
  virtual void set_profiling(bool /*enabled*/) {}
  virtual std::vector<KernelTime> take_profile() { return {}; }

  /// out = formula(inputs). Tensors have out's shape, with any strides and plain dtype; an input
  /// may be the same view as out, but overlaps it in no other way. Inputs are converted to
  /// `compute` (f32, f64, i32, u32, i64 or u64), and the result to out's dtype, as a C++ cast
  /// would, except that a float saturates at the range of a 32- or 64-bit integer. A copy within
  /// one dtype keeps every bit.
  virtual void elementwise(Formula formula, std::span<const Operand> inputs, DType compute,
                           const Tensor& out) = 0;
  /// out[i] = start + i * step, for a contiguous vector of any dtype.
  virtual void arange(double start, double step, const Tensor& out) = 0;

  virtual void reduce(const ReduceArgs& args) = 0;
  virtual void matmul(const MatmulArgs& args) = 0;
  virtual void dequantize(const DequantizeArgs& args) = 0;
  virtual void rope(const RopeArgs& args) = 0;
  virtual void norm(const NormArgs& args) = 0;
  virtual void norm_backward(const NormBackwardArgs& args) = 0;
  virtual void softmax(const SoftmaxArgs& args) = 0;
  virtual void cross_entropy(const CrossEntropyArgs& args) = 0;
  virtual void gather_rows(const GatherRowsArgs& args) = 0;
  virtual void scatter_add_rows(const ScatterAddRowsArgs& args) = 0;
  virtual void attention(const AttentionArgs& args) = 0;
  virtual void attention_backward(const AttentionBackwardArgs& args) = 0;
  virtual void cached_attention(const CachedAttentionArgs& args) = 0;
  virtual void sample(const SampleArgs& args) = 0;
  virtual void random(const RandomArgs& args) = 0;
  virtual void dropout(const DropoutArgs& args) = 0;
  virtual void adamw(const AdamWArgs& args) = 0;
  virtual void delta_update(const DeltaUpdateArgs& args) = 0;
  virtual void delta_update_backward(const DeltaUpdateBackwardArgs& args) = 0;
  virtual void delta_controls(const DeltaControlsArgs& args) = 0;
  virtual void delta_controls_backward(const DeltaControlsBackwardArgs& args) = 0;
  virtual void short_conv(const ShortConvArgs& args) = 0;
  virtual void short_conv_weights(const ShortConvWeightsArgs& args) = 0;
  virtual void scan(const ScanArgs& args) = 0;
  virtual void sort(const SortArgs& args) = 0;
  virtual void search_sorted(const SearchSortedArgs& args) = 0;
  virtual void gather(const GatherArgs& args) = 0;
  virtual void scatter(const ScatterArgs& args) = 0;
  virtual void compact(const CompactArgs& args) = 0;
  virtual void semiring_matmul(const SemiringMatmulArgs& args) = 0;
  virtual void fused(const FusedArgs& args) = 0;
  virtual void shader(const ShaderArgs& args) = 0;
};

inline Backend& backend_of(const Tensor& tensor) { return tensor.device().backend(); }

/// The type that arithmetic on `dtype` runs in: narrow types widen to 32 bits.
DType compute_dtype(DType dtype);

}  // namespace weft
