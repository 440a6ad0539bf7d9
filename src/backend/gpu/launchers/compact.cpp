// Listing the true elements of a mask: each tile counts its own, and a scan says where they go.
#include "backend/gpu/launchers/common.h"
#include "core/index_kernel_args.h"
#include "core/order_kernel_args.h"
#include "core/view.h"

namespace weft::gpu {

void compact(Context& context, const CompactArgs& args) {
  constexpr int64_t tile = 2048;
  const int64_t size = args.mask.numel();
  const Tensor mask = view::reshape(args.mask, {size});
  const int64_t tiles = ceil_div(size, tile);
  const Tensor counts = Tensor::empty({tiles}, DType::u32, mask.device());
  const Tensor ends = Tensor::empty({tiles}, DType::u32, mask.device());

  // in_pieces would not cut the mask at whole tiles.
  const int64_t most_tiles = static_cast<int64_t>(context.binding_bytes()) / tile - 1;
  const auto over_mask = [&](const auto& add_tensors) {
    for (int64_t first = 0; first < tiles; first += most_tiles) {
      const int64_t count = std::min(most_tiles, tiles - first);
      const Tensor part =
          view::narrow(mask, 0, first * tile, std::min(count * tile, size - first * tile));
      Launch launch(context, "compact");
      add_tensors(launch, first, count);
      launch.input("mask", part, quads)
          .define("TILE", tile)
          .integer("size", part.numel())
          .integer("first_tile", first)
          .sizes(part.shape())
          .run(count);
    }
  };

  over_mask([&](Launch& launch, int64_t first, int64_t count) {
    launch.output("counts", view::narrow(counts, 0, first, count)).output("out", {});
  });
  scan(context,
       {Running::sum, view::reshape(counts, {1, tiles, 1}), view::reshape(ends, {1, tiles, 1})});

  const Shape strides = view::contiguous_strides(args.mask.shape());
  for (int axis = 0; axis < args.mask.rank(); ++axis) {
    Tensor out = view::select(args.out, 0, axis);
    in_pieces(context, {{&out, "n"}}, "n", [&](const Origin& origin) {
      over_mask([&](Launch& launch, int64_t first, int64_t count) {
        launch.input("ends", view::narrow(ends, 0, first, count))
            .output("out", out)
            .integer("first_place", origin['n'])
            .integer("places", out.numel())
            .integer("axis_stride", strides[axis])
            .integer("axis_size", args.mask.size(axis));
      });
    });
  }
}

}  // namespace weft::gpu
