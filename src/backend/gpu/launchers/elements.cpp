#include "backend/gpu/launchers/elements.h"

#include <cmath>
#include <optional>

#include "core/view.h"

namespace weft::gpu {
namespace {

constexpr const char* size_names[] = {"size0", "size1", "size2", "size3",
                                      "size4", "size5", "size6", "size7"};

/// Orders the axes as the first view lies in memory, and merges what can be merged.
void simplify_axes(std::vector<Tensor>& views) {
  const Tensor& out = views.front();
  if (!out.is_contiguous()) {
    std::vector<int64_t> axes(out.rank());
    for (int axis = 0; axis < out.rank(); ++axis) axes[axis] = axis;
    std::sort(axes.begin(), axes.end(), [&](int64_t a, int64_t b) {
      return out.stride(static_cast<int>(a)) > out.stride(static_cast<int>(b));
    });
    for (Tensor& x : views) x = view::permute(x, Shape(axes));
  }
  view::merge_axes(views);
}

void cut_to_fit(const Context& context, std::vector<Tensor>& views,
                const std::function<void()>& run) {
  const std::string_view axes = std::string_view("abcdefgh").substr(0, views.front().rank());
  std::vector<Labelled> labelled;
  labelled.reserve(views.size());
  for (Tensor& x : views) labelled.push_back({&x, axes});
  in_pieces(context, labelled, axes, [&](const Origin&) { run(); });
}

// 32 neighbouring threads then take 8 rows of 16, and so use whole sectors of memory on both axes.
constexpr int64_t tile_rows = 32;
constexpr int64_t tile_columns = 16;

/// An axis along which a large input is dense, though it is not along the last.
std::optional<int> transposed_axis(const std::vector<Tensor>& views) {
  const Tensor& out = views.front();
  if (out.numel() < 1 << 18 || out.rank() > 4 || out.size(-1) < 4 * tile_columns) return {};
  for (const Tensor& x : views) {
    for (int axis = 0; x.stride(-1) > 1 && axis + 1 < x.rank(); ++axis) {
      if (x.stride(axis) == 1 && x.size(axis) >= 2 * tile_rows) return axis;
    }
  }
  return {};
}

/// The whole tiles of the last two axes, as (…, down, across, tile_rows, tile_columns).
Tensor as_tiles(const Tensor& x) {
  Shape shape = x.shape();
  Shape strides = x.strides();
  for (const auto& [axis, size] :
       {std::pair{x.rank() - 2, tile_rows}, {x.rank() - 1, tile_columns}}) {
    shape[axis] /= size;
    strides[axis] *= size;
    shape.push_back(size);
    strides.push_back(x.stride(axis));
  }
  return view::strided(x, shape, strides, x.offset());
}

}  // namespace

uint32_t number_bits(double number, DType compute) {
  if (compute == DType::f32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (std::isnan(number)) return 0;
  const bool has_sign = compute == DType::i32;
  return static_cast<int64_t>(
      std::clamp(number, has_sign ? -0x1p31 : 0, has_sign ? 0x1p31 - 1 : 0x1p32 - 1));
}

void in_element_pieces(const Context& context, std::vector<Tensor>& views,
                       const std::function<void()>& run) {
  simplify_axes(views);
  const std::optional<int> dense = transposed_axis(views);
  if (!dense) return cut_to_fit(context, views, run);

  const std::vector<Tensor> wholes = views;
  const auto run_part = [&](const auto& part_of) {
    for (size_t i = 0; i < views.size(); ++i) {
      views[i] = part_of(view::transpose(wholes[i], *dense, -2));
    }
    if (views.front().numel() > 0) cut_to_fit(context, views, run);
  };
  const int64_t rows = wholes.front().size(*dense);
  const int64_t columns = wholes.front().size(-1);
  const int64_t tiled_rows = rows - rows % tile_rows;
  run_part(as_tiles);
  run_part([&](const Tensor& x) { return view::narrow(x, -2, tiled_rows, rows - tiled_rows); });
  run_part([&](const Tensor& x) {
    const int64_t rest = columns % tile_columns;
    return view::narrow(view::narrow(x, -2, 0, tiled_rows), -1, columns - rest, rest);
  });
  views = wholes;
}

void run_by_elements(Launch& launch, Shape shape, int neighbours) {
  for (int axis = 0; axis < shape.rank(); ++axis) launch.integer(size_names[axis], shape[axis]);
  launch.define("RANK", shape.rank()).define("RUN", neighbours).sizes(shape);
  shape[-1] = ceil_div(shape[-1], neighbours);
  launch.integer("items", shape.numel()).run(ceil_div(shape.numel(), 256));
}

}  // namespace weft::gpu
