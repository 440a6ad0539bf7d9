#include "sci/linalg/gpu/blocks.h"

namespace weft::linalg::dense {

void LengthKernel::on_gpu(gpu::Context& context) const {
  const int64_t count = x.size(2);
  const int64_t lanes = count <= 16 ? 1 : count <= 256 ? 8 : count <= 2048 ? 32 : 256;
  Tensor vectors = x;
  Tensor results = lengths;
  launch_pieces(context, "linalg/gpu/length",
                {{"x", &vectors, "bcn", false, gpu::quads}, {"lengths", &results, "bc", true}},
                [&](gpu::Launch& launch, const gpu::Origin&) {
                  launch.define("LANES", lanes)
                      .integer("inner", results.size(1))
                      .integer("count", count)
                      .real("raise", 0x1p86)
                      .real("lower", 0x1p-72)
                      .run(ceil_div(results.numel() * lanes, 256));
                });
}

}  // namespace weft::linalg::dense
