// Binary searches.
#include "backend/gpu/launchers/common.h"
#include "core/index_kernel_args.h"

namespace weft::gpu {

void search_sorted(Context& context, const SearchSortedArgs& args) {
  require_dtype("searchsorted", args.sorted.dtype(), args.sorted.device());
  SearchSortedArgs piece = args;
  const std::vector<Labelled> tensors = {
      {&piece.values, "rm"}, {&piece.out, "rm"}, {&piece.sorted, "rn"}};
  in_pieces(context, tensors, "rmn", [&](const Origin& origin) {
    const Shape& shape = piece.out.shape();
    Launch(context, "search_sorted")
        .input("sorted", piece.sorted)
        .input("values", piece.values, quads)
        .output("out", piece.out, quads)
        .integer("rows", shape[0])
        .integer("m", shape[1])
        .integer("n", piece.sorted.size(1))
        .integer("first_entry", origin['n'])
        .integer("counts_equals", args.counts_equals ? 1 : 0)
        .sizes(shape)
        .run(ceil_div(shape[0] * ceil_div(shape[1], 4), 256));
  });
}

}  // namespace weft::gpu
