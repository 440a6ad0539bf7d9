#include "backend/gpu/launchers/common.h"

namespace weft::gpu {

void rope(Context& context, RopeArgs args) {
  const std::vector<Labelled> tensors = {
      {&args.x, "bthd"}, {&args.positions, "bt"}, {&args.out, "bthd"}};
  in_pieces(context, tensors, "bt", [&](const Origin& origin) {
    const Shape& shape = args.x.shape();
    const int64_t pairs = args.rotation.turns.size(0);
    const int64_t items = shape[0] * shape[1] * shape[2] * ceil_div(shape[3], 4);
    Launch launch(context, "rope");
    add_rotation(launch, args.rotation)
        .input("x", args.x, quads)
        .input("positions", args.positions)
        .output("out", args.out, quads)
        .define("WHOLE_QUADS", pairs % 4 == 0)
        .integer("items", items)
        .integer("tokens", shape[1])
        .integer("heads", shape[2])
        .integer("depth", shape[3])
        .integer("pairs", pairs)
        .integer("rotated_heads", args.rotated_heads)
        .integer("index_step", args.adds_index ? 1 : 0)
        .integer("shift", args.adds_index ? origin['t'] : 0)
        .integer("direction", args.backwards ? -1 : 1)
        .run(ceil_div(items, 256));
  });
}

}  // namespace weft::gpu
