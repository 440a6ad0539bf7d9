// What the kernels that are built on kernels/include/element_index.wgsl share.
#pragma once

#include <functional>
#include <vector>

#include "backend/gpu/launchers/common.h"

namespace weft::gpu {

/// A plain number as a parameter that a kernel bitcasts to f32, i32 or u32.
uint32_t number_bits(double number, DType compute);

/// Calls `run` on pieces of views of one shape, the output first, with as few axes as they allow.
/// During a call the views are replaced by their pieces.
void in_element_pieces(const Context& context, std::vector<Tensor>& views,
                       const std::function<void()>& run);

/// Runs the kernel over a shape, with `neighbours` elements a thread.
void run_by_elements(Launch& launch, Shape shape, int neighbours);

/// Backend::elementwise in c64.
void complex_elementwise(Context& context, Formula formula, std::span<const Operand> inputs,
                         const Tensor& out);

/// The same elements as unsigned integers, which no kernel rounds. Those wider than a word gain an
/// axis.
Tensor as_raw_bits(const Tensor& x);

/// Copies within one dtype keep every bit, and casts to or from 64 bits need no such arithmetic.
/// Returns false, having done nothing, for any other copy.
bool copy_by_words(Context& context, const Tensor& source, const Tensor& out);

}  // namespace weft::gpu
