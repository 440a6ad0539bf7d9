// Each function picks a kernel form for its arguments and launches it. core/kernel_args.h says
// what they compute.
#pragma once

#include <span>

#include "backend/gpu/runtime/context.h"
#include "core/backend.h"
#include "core/delta_kernel_args.h"

namespace weft::gpu {

void elementwise(Context& context, Formula formula, std::span<const Operand> inputs, DType compute,
                 const Tensor& out);
void arange(Context& context, double start, double step, Tensor out);
void reduce(Context& context, ReduceArgs args);
void matmul(Context& context, MatmulArgs args);
void dequantize(Context& context, const DequantizeArgs& args);
void rope(Context& context, RopeArgs args);
void norm(Context& context, NormArgs args);
void norm_backward(Context& context, NormBackwardArgs args);
void softmax(Context& context, SoftmaxArgs args);
void cross_entropy(Context& context, CrossEntropyArgs args);
void gather_rows(Context& context, GatherRowsArgs args);
void scatter_add_rows(Context& context, ScatterAddRowsArgs args);
void attention(Context& context, AttentionArgs args);
void attention_backward(Context& context, AttentionBackwardArgs args);
void cached_attention(Context& context, CachedAttentionArgs args);
void sample(Context& context, SampleArgs args);
void random(Context& context, RandomArgs args);
void dropout(Context& context, DropoutArgs args);
void adamw(Context& context, AdamWArgs args);
void delta_update(Context& context, DeltaUpdateArgs args);
void delta_update_backward(Context& context, DeltaUpdateBackwardArgs args);
void delta_controls(Context& context, DeltaControlsArgs args);
void delta_controls_backward(Context& context, DeltaControlsBackwardArgs args);
void short_conv(Context& context, ShortConvArgs args);
void short_conv_weights(Context& context, ShortConvWeightsArgs args);
void scan(Context& context, const ScanArgs& args);
void sort(Context& context, const SortArgs& args);
void search_sorted(Context& context, const SearchSortedArgs& args);
void gather(Context& context, const GatherArgs& args);
void scatter(Context& context, const ScatterArgs& args);
void compact(Context& context, const CompactArgs& args);
void semiring_matmul(Context& context, const SemiringMatmulArgs& args);
void fused(Context& context, const FusedArgs& args);
void shader(Context& context, const ShaderArgs& args);

}  // namespace weft::gpu
