// How a GPU stores quantized blocks. GGUF's are 18, 34 or 210 bytes long, which suits no wide read,
// so their fields are gathered into planes: all the codes, all the high bits, then all the scales.
//
// Codes are also regrouped into runs of 32 neighbouring values. With B bits a code, a run is B
// words, and its quad q of values is field q / B of the four bytes of word q % B.
// kernels/include/blocks.wgsl reads this layout.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "weft/tensor.h"

namespace weft::gpu {

enum Plane { codes_plane, high_bits_plane, scales_plane, plane_count };

/// The parts of each plane that whole rows of a quantized tensor take, as vectors of plain words
/// over its memory. A type without high bits leaves that one undefined.
std::array<Tensor, plane_count> planes_of(const Tensor& rows);

/// Fills one plane's bytes for a run of GGUF's blocks, and the reverse.
void blocks_to_plane(DType dtype, Plane plane, std::span<const std::byte> blocks, std::byte* words);
void plane_to_blocks(DType dtype, Plane plane, const std::byte* words, std::span<std::byte> blocks);

}  // namespace weft::gpu
