// Reading and updating the rows of a table by id.
#include "backend/gpu/launchers/common.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

void launch_gather(Context& context, const GatherRowsArgs& args, int64_t first_row,
                   int64_t all_rows) {
  const int64_t columns = args.out.size(1);
  Launch(context, "gather_rows")
      .weights("table", args.table, quads)
      .input("ids", args.ids)
      .input("addend", args.addend, quads)
      .output("out", args.out, quads)
      .integer("all_rows", all_rows)
      .integer("first_row", first_row)
      .integer("rows", args.table.size(0))
      .integer("columns", columns)
      .integer("count", args.out.size(0))
      .traffic(bytes_in(args.table) / std::max<int64_t>(args.table.size(0), 1) * args.out.size(0) +
               bytes_in(args.addend) + bytes_in(args.out))
      .run(ceil_div(args.out.size(0) * ceil_div(columns, 4), 256));
}

}  // namespace

void gather_rows(Context& context, GatherRowsArgs args) {
  const int64_t all_rows = args.table.size(0);
  const std::vector<Labelled> tensors = {
      {&args.table, "vc"}, {&args.ids, "n"}, {&args.addend, "nc"}, {&args.out, "nc"}};
  in_pieces(context, tensors, is_quantized(args.table.dtype()) ? "vn" : "vnc",
            [&](const Origin& origin) { launch_gather(context, args, origin['v'], all_rows); });
}

void dequantize(Context& context, const DequantizeArgs& args) {
  // With one block to a row, any cut keeps the blocks whole.
  const int64_t block = block_size(args.x.dtype());
  const Shape blocks = {args.x.numel() / block, block};
  GatherRowsArgs copy{.table = view::reshape(args.x, blocks),
                      .out = view::reshape(args.out, blocks)};
  in_pieces(context, {{&copy.table, "nc"}, {&copy.out, "nc"}}, "n",
            [&](const Origin&) { launch_gather(context, copy, 0, 0); });
}

void scatter_add_rows(Context& context, ScatterAddRowsArgs args) {
  // Every workgroup scans all the ids of a launch, so this keeps the whole cost linear.
  constexpr int64_t max_ids = 16384;
  const std::vector<Labelled> tensors = {{&args.table, "vc"}, {&args.ids, "n"}, {&args.rows, "nc"}};
  in_pieces(context, tensors, "vnc", [&](const Origin& origin) {
    const int64_t table_rows = args.table.size(0);
    const int64_t column_spans = ceil_div(args.table.size(1), 128);
    for (int64_t first = 0; first < args.ids.size(0); first += max_ids) {
      const int64_t count = std::min(max_ids, args.ids.size(0) - first);
      const int64_t owners = std::min(table_rows, count);
      const int64_t column_groups =
          owners < 8 * groups_to_fill_gpu ? column_spans : ceil_div(column_spans, 8);
      Launch(context, "scatter_add_rows")
          .input("rows", view::narrow(args.rows, 0, first, count), quads)
          .input("ids", view::narrow(args.ids, 0, first, count), quads)
          .output("table", args.table, quads)
          .define("MAX_IDS", max_ids)
          .define("BY_ROW", table_rows <= count)
          .integer("first_row", origin['v'])
          .integer("table_rows", table_rows)
          .integer("columns", args.table.size(1))
          .integer("column_groups", column_groups)
          .integer("count", count)
          .traffic(bytes_in(args.rows) / args.ids.size(0) * (count + 2 * owners))
          .run(owners * column_groups);
    }
  });
}

}  // namespace weft::gpu
