#include "core/view.h"
#include "sci/gpu/launch.h"
#include "sci/random/kernels.h"

namespace weft {
namespace {

#define WEFT_LAW(name) #name,
constexpr const char* law_names[] = {WEFT_LAWS(WEFT_LAW)};
#undef WEFT_LAW

int64_t whole_parameter(const Operand& parameter) {
  if (parameter.is_integer) return static_cast<int64_t>(parameter.integer_bits);
  return std::abs(parameter.number) < 0x1p32 ? static_cast<int64_t>(parameter.number) : 0;
}

/// `first` is the place of the sampler's first draw in the whole result.
void launch_sampler(gpu::Context& context, random::Sampler piece, int64_t first) {
  const bool bits = piece.law == random::Law::bits;
  const std::vector<gpu::Labelled> tensors = {
      {&piece.a.tensor, "n"}, {&piece.b.tensor, "n"}, {&piece.out, bits ? "nw" : "n"}};
  const int64_t per_row = piece.tree.defined() ? piece.out.size(0) / piece.tree.size(0) : 1;
  gpu::in_pieces(context, tensors, "n", [&](const gpu::Origin& origin) {
    sci::launch(context, "random/gpu/sampler")
        .input("key", piece.key)
        .input("a", piece.a.tensor)
        .input("b", piece.b.tensor)
        .input("tree", piece.tree)
        .output("out", piece.out, bits ? gpu::quads : gpu::Vectors())
        .define("LAW", law_names[static_cast<int>(piece.law)])
        .define("THREEFRY", piece.algorithm == random::Algorithm::threefry)
        .real("a_real", piece.a.number)
        .real("b_real", piece.b.number)
        .real("b_complement", 1 - piece.b.number)
        .integer("a_whole", whole_parameter(piece.a))
        .integer("b_whole", whole_parameter(piece.b))
        .integer("per_row", per_row)
        .integer("leaves", piece.tree.defined() ? piece.tree.size(1) / 2 : 0)
        .integer("first", first + origin['n'])
        .integer("size", piece.out.size(0))
        .run(ceil_div(piece.out.size(0), 256));
  });
}

}  // namespace

void random::Sampler::on_gpu(gpu::Context& context) const {
  if (!tree.defined()) return launch_sampler(context, *this, 0);
  // Pieces are whole rows, or else parts of one.
  Sampler piece = *this;
  const int64_t per_row = out.numel() / tree.size(0);
  Tensor rows = view::reshape(out, {tree.size(0), per_row});
  gpu::in_pieces(context, {{&piece.tree, "rt"}, {&rows, "rc"}}, "rc", [&](const gpu::Origin& at) {
    piece.out = view::reshape(rows, {rows.numel()});
    launch_sampler(context, piece, at['r'] * per_row + at['c']);
  });
}

void qmc::Points::on_gpu(gpu::Context& context) const {
  Tensor axes = table;
  Tensor points = out;
  gpu::in_pieces(context, {{&axes, "dt"}, {&points, "nd"}}, "nd", [&](const gpu::Origin& origin) {
    sci::launch(context, "random/gpu/points")
        .input("table", axes)
        .output("out", points)
        .define("HALTON", halton)
        .integer("first", first + origin['n'])
        .integer("dimensions", points.size(1))
        .integer("size", points.numel())
        .run(ceil_div(points.numel(), 256));
  });
}

}  // namespace weft
