#include "backend/gpu/block_transfers.h"

#include <algorithm>

#include "backend/gpu/runtime/block_planes.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

size_t bytes_of(const Tensor& words) { return byte_size(words.dtype(), words.numel()); }

class BlockRead final : public PendingRead {
 public:
  explicit BlockRead(const Tensor& rows) : dtype_(rows.dtype()) {
    const std::array planes = planes_of(rows);
    for (int plane = 0; plane < plane_count; ++plane) {
      if (planes[plane].defined()) reads_.emplace_back(Plane(plane), planes[plane]);
    }
  }

  bool ready() override { return reads_.back().second.ready(); }

  void finish(std::span<std::byte> destination) override {
    for (auto& [plane, read] : reads_) {
      plane_to_blocks(dtype_, plane, host_pointer(read.result()), destination);
    }
  }

 private:
  DType dtype_;
  std::vector<std::pair<Plane, Readback>> reads_;
};

}  // namespace

void write_blocks(const Tensor& rows, std::span<const std::byte> blocks) {
  // Small pieces keep the rearranged copy in the processor's cache.
  constexpr int64_t piece_values = 1 << 21;
  const DType dtype = rows.dtype();
  const Tensor values = view::reshape(rows, {rows.numel()});
  std::vector<std::byte> words(byte_size(dtype, std::min(piece_values, values.numel())));
  for (int64_t first = 0; first < values.numel(); first += piece_values) {
    const int64_t count = std::min(piece_values, values.numel() - first);
    const std::array planes = planes_of(view::narrow(values, 0, first, count));
    for (int plane = 0; plane < plane_count; ++plane) {
      if (!planes[plane].defined()) continue;
      blocks_to_plane(dtype, Plane(plane),
                      blocks.subspan(byte_size(dtype, first), byte_size(dtype, count)),
                      words.data());
      backend_of(rows).write(planes[plane], std::span(words).first(bytes_of(planes[plane])));
    }
  }
}

std::unique_ptr<PendingRead> start_reading_blocks(const Tensor& rows) {
  return std::make_unique<BlockRead>(rows);
}

}  // namespace weft::gpu
