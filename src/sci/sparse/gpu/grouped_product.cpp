// The product of a matrix whose entries are grouped by row: one kernel finishes the rows that end
// in each tile, and a second adds what earlier tiles carried over for them.
#include "core/view.h"
#include "sci/gpu/launch.h"
#include "sci/sparse/kernels.h"

namespace weft::sparse {
namespace {

/// Products that one dispatch may make, so that none runs for long.
constexpr int64_t products_a_dispatch = int64_t{1} << 30;

/// Some rows of a contiguous tensor, as a vector of real numbers.
Tensor flat_rows(const Tensor& x, int64_t first, int64_t count) {
  const Tensor rows = view::narrow(x, 0, first, count);
  const Tensor parts = is_complex(x.dtype()) ? view::as_real(rows) : rows;
  return view::reshape(parts, {parts.numel()});
}

class TileRunner {
 public:
  /// `capacity` is how many of y's elements one binding holds.
  TileRunner(gpu::Context& context, const GroupedProduct& args, int64_t capacity)
      : context_(context),
        args_(args),
        tiles_(*args.tiles),
        width_(args.y.size(1)),
        rows_a_binding_(capacity / width_),
        carries_(flat_rows(Tensor::empty({tiles_.count(), width_}, args.y.dtype(), args.y.device()),
                           0, tiles_.count())) {}

  void run() const {
    const int64_t steps = std::min(rows_a_binding_, products_a_dispatch / width_);
    const int64_t at_once = std::max<int64_t>(steps / tiles_.steps, 1);
    for (int64_t first = 0; first < tiles_.count(); first += at_once) {
      run_tiles(first, std::min(first + at_once, tiles_.count()));
    }
  }

 private:
  void run_tiles(int64_t first, int64_t end) const {
    const int64_t entries = args_.columns.numel();
    const int64_t total = args_.y.size(0) + entries;
    const int64_t first_row = tiles_.first_rows_on_host[first];
    const int64_t end_row = tiles_.first_rows_on_host[end];
    // A binding cannot be empty, though tiles may end no row or hold no entry.
    const int64_t first_entry = std::min(first * tiles_.steps - first_row, entries - 1);
    const int64_t entry_count =
        std::max<int64_t>(std::min(end * tiles_.steps, total) - end_row - first_entry, 1);
    const Tensor y = flat_rows(args_.y, first_row, std::max<int64_t>(end_row - first_row, 1));
    const auto begin = [&](const char* kernel) {
      gpu::Launch launch = sci::launch(context_, kernel);
      const DType dtype = args_.y.dtype();
      launch.output("y", y)
          .input("first_rows", tiles_.first_rows)
          .define("NUMBER", is_complex(dtype) ? "vec2f" : std::string(to_string(dtype)))
          .integer("first_tile", first)
          .integer("end_tile", end)
          .integer("first_row", first_row)
          .integer("width", width_);
      return launch;
    };

    const bool streams = width_ <= GroupedProduct::few_columns;
    const int64_t tasks = (end - first) * width_;
    // An x that no binding holds takes a pass for each part.
    for (int64_t column = 0; column < args_.x.size(0); column += rows_a_binding_) {
      const int64_t column_count = std::min(rows_a_binding_, args_.x.size(0) - column);
      begin(streams ? "sparse/gpu/product_stream" : "sparse/gpu/product_walk")
          .output("carries", carries_)
          .input("starts", view::narrow(args_.starts, 0, first_row, end_row - first_row + 1))
          .input("columns", view::narrow(args_.columns, 0, first_entry, entry_count))
          .input("values", flat_rows(args_.values, first_entry, entry_count))
          .input("x", flat_rows(args_.x, column, column_count))
          .define("STEPS", tiles_.steps)
          .integer("total_steps", total)
          .integer("first_entry", first_entry)
          .integer("first_column", column)
          .integer("column_count", column_count)
          .flops(2.0 * static_cast<double>(entry_count * width_))
          .sizes({end_row - first_row, entry_count, width_})
          .run(streams ? tasks : ceil_div(tasks, 256));
    }
    if (tiles_.count() == 1) return;
    begin("sparse/gpu/product_carries")
        .input("carries", carries_)
        .input("opened", tiles_.opened)
        .run(ceil_div(end - first, 256) * width_);
  }

  gpu::Context& context_;
  const GroupedProduct& args_;
  const Tiles& tiles_;
  int64_t width_;
  int64_t rows_a_binding_;
  Tensor carries_;
};

}  // namespace

void GroupedProduct::on_gpu(gpu::Context& context) const {
  gpu::require_dtype("sparse matmul", real_dtype(y.dtype()), y.device());
  // A view's binding may start up to 256 bytes early.
  const auto capacity =
      static_cast<int64_t>((context.binding_bytes() - 512) / byte_size(y.dtype()));
  const int64_t widest = std::max<int64_t>(capacity / std::max(tiles->count(), tiles->steps), 1);
  if (y.size(1) <= widest) return TileRunner(context, *this, capacity).run();
  for (int64_t first = 0; first < y.size(1); first += widest) {
    const int64_t width = std::min(widest, y.size(1) - first);
    GroupedProduct block = *this;
    block.x = view::contiguous(view::narrow(x, 1, first, width));
    block.y = Tensor::empty({y.size(0), width}, y.dtype(), y.device());
    TileRunner(context, block, capacity).run();
    view::copy(block.y, view::narrow(y, 1, first, width));
  }
}

}  // namespace weft::sparse
