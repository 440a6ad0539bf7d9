// Reading elements by index.
#include "backend/gpu/launchers/indexed.h"

namespace weft::gpu {

void gather(Context& context, const GatherArgs& args) {
  IndexedPair pair{args.source, args.out};
  pair.use_words();
  Tensor& out = pair.plain;
  Tensor& indices = pair.indexed.indices;
  Tensor x = with_entries(pair.indexed.first, pair.indexed.size, pair.indexed.stride);

  const std::string axes = axis_letters(out.rank());
  const std::string all_axes = 'n' + axes;
  const std::vector<Labelled> tensors = {{&out, axes}, {&indices, axes}, {&x, all_axes}};
  in_pieces(context, tensors, all_axes, [&](const Origin& origin) {
    const bool rows = indices.stride(-1) == 0;
    Launch launch(context, "gather");
    launch.input("x", x, rows ? quads : Vectors())
        .input("indices", indices, quads)
        .output("out", out, quads)
        .define("ROWS", rows)
        .integer("all_entries", args.source.size)
        .integer("first_entry", origin['n'])
        .integer("entries", x.size(0));
    run_by_elements(launch, out.shape(), 4);
  });
}

}  // namespace weft::gpu
