// Reading and updating the rows of a table by id.
#include "backend/gpu/launchers/common.h"
#include "core/view.h"

namespace weft::gpu {

void gather_rows(Context& context, GatherRowsArgs args) {
  const int64_t all_rows = args.table.size(0);
  const std::vector<Labelled> tensors = {
      {&args.table, "vc"}, {&args.ids, "n"}, {&args.addend, "nc"}, {&args.out, "nc"}};
  in_pieces(context, tensors, "vnc", [&](const Origin& origin) {
    const int64_t columns = args.out.size(1);
    Launch(context, "gather_rows")
        .input("table", args.table, quads)
        .input("ids", args.ids)
        .input("addend", args.addend, quads)
        .output("out", args.out, quads)
        .integer("all_rows", all_rows)
        .integer("first_row", origin['v'])
        .integer("rows", args.table.size(0))
        .integer("columns", columns)
        .integer("count", args.ids.size(0))
        .run(ceil_div(args.ids.size(0) * ceil_div(columns, 4), 256));
  });
}

void dequantize(Context& /*context*/, DequantizeArgs args) {
  require_dtype("dequantize", args.x.dtype(), args.x.device());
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
          .run(owners * column_groups);
    }
  });
}

}  // namespace weft::gpu
