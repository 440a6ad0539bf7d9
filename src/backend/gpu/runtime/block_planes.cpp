#include "backend/gpu/runtime/block_planes.h"

#include <algorithm>
#include <cstring>

#include "core/storage.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

/// Bytes of a GGUF block.
struct Field {
  int start = 0, bytes = 0;
  /// Nonzero where each 32 bytes hold several runs, one in each field of this many bits.
  int shared_bits = 0;
};

struct BlockFields {
  DType dtype;
  Field codes, high_bits;
  std::array<Field, 2> scales;
};

constexpr BlockFields block_fields[] = {
    {DType::q4_0, {2, 16}, {}, {{{0, 2}}}},
    {DType::q4_1, {4, 16}, {}, {{{0, 4}}}},
    {DType::q5_0, {6, 16}, {2, 4}, {{{0, 2}}}},
    {DType::q5_1, {8, 16}, {4, 4}, {{{0, 4}}}},
    {DType::q8_0, {2, 32}, {}, {{{0, 2}}}},
    {DType::q2_k, {16, 64, 2}, {}, {{{0, 16}, {80, 4}}}},
    {DType::q3_k, {32, 64, 2}, {0, 32, 1}, {{{96, 14}}}},
    {DType::q4_k, {16, 128, 4}, {}, {{{0, 16}}}},
    {DType::q5_k, {48, 128, 4}, {16, 32, 1}, {{{0, 16}}}},
    {DType::q6_k, {0, 128, 4}, {128, 64, 2}, {{{192, 18}}}},
    {DType::q8_k, {4, 256}, {}, {{{0, 4}, {260, 32}}}},
    {DType::iq4_nl, {2, 16}, {}, {{{0, 2}}}},
};

std::array<Field, 2> fields_of(DType dtype, Plane plane) {
  const BlockFields& block = *std::ranges::find(block_fields, dtype, &BlockFields::dtype);
  if (plane == scales_plane) return block.scales;
  return {plane == codes_plane ? block.codes : block.high_bits};
}

/// Gives each run in 32 bytes words of its own; with `Back`, the reverse.
template <int Bits, bool Back>
void regroup(const std::byte* from, std::byte* to) {
  constexpr uint32_t mask = 0x01010101U * ((1U << Bits) - 1);
  std::array<uint32_t, 8> in{};
  std::array<uint32_t, 8> out{};
  std::memcpy(in.data(), from, sizeof in);
#pragma GCC unroll 8
  for (int run = 0; run < 8 / Bits; ++run) {
#pragma GCC unroll 8
    for (int quad = 0; quad < 8; ++quad) {
      const int word = run * Bits + quad % Bits;
      const int shift = quad / Bits * Bits;
      if (Back) {
        out[quad] |= (in[word] >> shift & mask) << run * Bits;
      } else {
        out[word] |= (in[quad] >> run * Bits & mask) << shift;
      }
    }
  }
  std::memcpy(to, out.data(), sizeof out);
}

template <bool Back>
void move_field(const Field& field, const std::byte* from, std::byte* to) {
  if (field.shared_bits == 0) {
    std::memcpy(to, from, field.bytes);
    return;
  }
  for (int at = 0; at < field.bytes; at += 32) {
    if (field.shared_bits == 1) regroup<1, Back>(from + at, to + at);
    if (field.shared_bits == 2) regroup<2, Back>(from + at, to + at);
    if (field.shared_bits == 4) regroup<4, Back>(from + at, to + at);
  }
}

/// Calls visit(field, its place among the blocks, its place in the plane) for every block.
template <class Visit>
void for_each_field(DType dtype, Plane plane, size_t block_bytes, Visit visit) {
  const std::array<Field, 2> fields = fields_of(dtype, plane);
  const size_t step = byte_size(dtype);
  size_t in_plane = 0;
  for (size_t block = 0; block < block_bytes; block += step) {
    for (const Field& field : fields) {
      if (field.bytes != 0) visit(field, block + field.start, in_plane);
      in_plane += field.bytes;
    }
  }
}

}  // namespace

std::array<Tensor, plane_count> planes_of(const Tensor& rows) {
  view::check_whole_rows("gpu", rows);
  const TensorImpl& whole = rows.impl();
  const auto all_blocks = static_cast<int64_t>(whole.storage->bytes() / byte_size(whole.dtype));
  const int64_t first = whole.offset / block_size(whole.dtype);
  const int64_t count = rows.numel() / block_size(whole.dtype);
  std::array<Tensor, plane_count> planes;
  int64_t start = 0;
  for (const Plane plane : {codes_plane, high_bits_plane, scales_plane}) {
    const auto [field, other] = fields_of(whole.dtype, plane);
    const int64_t bytes = field.bytes + other.bytes;
    if (bytes == 0) continue;
    const int64_t unit = bytes % 4 == 0 ? 4 : 2;
    planes[plane] =
        Tensor(std::make_shared<TensorImpl>(TensorImpl{whole.device,
                                                       whole.storage,
                                                       {count * bytes / unit},
                                                       {1},
                                                       (start + first * bytes) / unit,
                                                       unit == 4 ? DType::u32 : DType::u16}));
    start += all_blocks * bytes;
  }
  return planes;
}

void blocks_to_plane(DType dtype, Plane plane, std::span<const std::byte> blocks,
                     std::byte* words) {
  for_each_field(dtype, plane, blocks.size(), [&](const Field& field, size_t from, size_t to) {
    move_field<false>(field, &blocks[from], words + to);
  });
}

void plane_to_blocks(DType dtype, Plane plane, const std::byte* words,
                     std::span<std::byte> blocks) {
  for_each_field(dtype, plane, blocks.size(), [&](const Field& field, size_t to, size_t from) {
    move_field<true>(field, words + from, &blocks[to]);
  });
}

}  // namespace weft::gpu
