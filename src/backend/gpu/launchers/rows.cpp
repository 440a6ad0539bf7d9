// Kernels that work row by row: norms, softmax and cross-entropy.
#include "backend/gpu/launchers/common.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

int64_t lanes_for_rows(const Context& context, int64_t rows, int64_t columns) {
  // Narrow teams need no barriers, so they win as long as there are rows enough.
  const int64_t octets_a_thread = rows >= 16 * groups_to_fill_gpu ? 4 : 1;
  const int64_t most_lanes = columns >= 16384 ? most_threads(context) : 256;
  return power_of_two(ceil_div(columns, 8 * octets_a_thread), 1, most_lanes);
}

/// The octets of a row that each thread keeps in registers; 0 if they would be too many.
int64_t held_octets(int64_t columns, int64_t lanes) {
  const int64_t own = ceil_div(columns, 8 * lanes);
  return own <= 4 ? own : 0;
}

Launch& add_norm(const Context& context, Launch& launch, const Tensor& x, const RowNorm& norm) {
  return launch.input("x", x, octets)
      .define("HELD", held_octets(x.size(1), lanes_for_rows(context, x.size(0), x.size(1))))
      .input("gain", norm.gain, octets)
      .define("CENTRED", norm.centred)
      .real("epsilon", norm.epsilon);
}

/// Sums (parts, 2, n) of the gain's and the bias's gradients, given each row's saved moments.
Tensor norm_gain_backward(Context& context, NormBackwardArgs& args, Tensor saved) {
  constexpr int64_t part_rows = 32;
  const int64_t columns = args.x.size(1);
  std::vector<Labelled> tensors = {{&args.x, "rc"}, {&args.d_out, "rc"}, {&saved, "rs"}};
  int64_t parts = 0;
  in_pieces(context, tensors, "r",
            [&](const Origin&) { parts += ceil_div(args.x.size(0), part_rows); });
  Tensor partials = Tensor::empty({parts, 2, columns}, DType::f32, saved.device());

  int64_t done = 0;
  in_pieces(context, tensors, "r", [&](const Origin&) {
    const int64_t own_parts = ceil_div(args.x.size(0), part_rows);
    Launch(context, "norm_gain_backward")
        .input("x", args.x, quads)
        .input("d_out", args.d_out, quads)
        .input("saved", saved)
        .output("partials", view::narrow(partials, 0, done, own_parts), quads)
        .integer("rows", args.x.size(0))
        .integer("columns", columns)
        .integer("part_rows", part_rows)
        .run(own_parts * ceil_div(columns, 256));
    done += own_parts;
  });
  return partials;
}

/// The rows that a workgroup of norm_backward sums, which spares reading them again; or 0 where
/// they would be too few to pay.
int64_t rows_summed_at_once(const Context& context, const NormBackwardArgs& args) {
  const int64_t lanes = lanes_for_rows(context, args.x.size(0), args.x.size(1));
  const bool is_whole = std::ranges::all_of(
      std::array{args.x, args.d_out, args.addend, args.d_x, args.out},
      [&](const Tensor& x) { return !x.defined() || fits_binding(context, x); });
  return is_whole && lanes >= 8 && lanes <= 32 ? 256 / lanes : 0;
}

}  // namespace

void run_by_rows(const Context& context, Launch& launch, int64_t rows, int64_t columns) {
  const int64_t lanes = lanes_for_rows(context, rows, columns);
  launch.define("LANES", lanes)
      .integer("rows", rows)
      .integer("columns", columns)
      .sizes({rows, columns})
      .run(ceil_div(rows, ceil_div(256, lanes)));
}

void norm(Context& context, NormArgs args) {
  in_pieces(context, {{&args.x, "rc"}, {&args.out, "rc"}}, "r", [&](const Origin&) {
    Launch launch(context, "norm");
    add_norm(context, launch, args.x, args.norm)
        .input("bias", args.norm.bias, octets)
        .output("out", args.out, octets);
    run_by_rows(context, launch, args.x.size(0), args.x.size(1));
  });
}

void norm_backward(Context& context, NormBackwardArgs args) {
  const int64_t rows = args.x.size(0);
  const bool wants_sums = args.d_gain.defined() || args.d_bias.defined();
  Tensor partials, saved;
  if (const int64_t part_rows = rows_summed_at_once(context, args); wants_sums && part_rows > 0) {
    partials =
        Tensor::empty({ceil_div(rows, part_rows), 2, args.x.size(1)}, DType::f32, args.x.device());
  } else if (wants_sums) {
    saved = Tensor::empty({rows, 2}, DType::f32, args.x.device());
  }
  const std::vector<Labelled> tensors = {{&args.x, "rc"},      {&args.d_out, "rc"},
                                         {&args.addend, "rc"}, {&args.d_x, "rc"},
                                         {&args.out, "rc"},    {&saved, "rs"}};
  in_pieces(context, tensors, "r", [&](const Origin&) {
    Launch launch(context, "norm_backward");
    add_norm(context, launch, args.x, args.norm)
        .input("bias", args.out.defined() ? args.norm.bias : Tensor(), octets)
        .input("d_out", args.d_out, octets)
        .input("addend", args.addend, octets)
        .output("d_x", args.d_x, octets)
        .output("out", args.out, octets)
        .output("partials", partials, quads)
        .output("saved", saved)
        .define("WANTS_GAIN", args.d_gain.defined())
        .define("WANTS_BIAS", args.d_bias.defined());
    run_by_rows(context, launch, args.x.size(0), args.x.size(1));
  });
  if (saved.defined()) partials = norm_gain_backward(context, args, saved);

  const Tensor results[] = {args.d_gain, args.d_bias};
  for (int which = 0; which < 2; ++which) {
    if (!results[which].defined()) continue;
    reduce(context, {Reduction::sum, view::unsqueeze(view::select(partials, 1, which), 0),
                     view::unsqueeze(results[which], 0)});
  }
}

void softmax(Context& context, SoftmaxArgs args) {
  in_pieces(context, {{&args.x, "rc"}, {&args.out, "rc"}}, "r", [&](const Origin&) {
    Launch launch(context, "softmax");
    launch.input("x", args.x, octets).output("out", args.out, octets).define("LOG", args.log);
    run_by_rows(context, launch, args.x.size(0), args.x.size(1));
  });
}

void cross_entropy(Context& context, CrossEntropyArgs args) {
  const Tensor scale = args.d_logits.defined() ? view::reshape(args.scale, {}) : Tensor();
  const std::vector<Labelled> tensors = {
      {&args.logits, "rc"}, {&args.d_logits, "rc"}, {&args.targets, "r"}, {&args.losses, "r"}};
  in_pieces(context, tensors, "r", [&](const Origin&) {
    Launch launch(context, "cross_entropy");
    launch.input("x", args.logits, octets)
        .input("targets", args.targets)
        .input("scale", scale)
        .output("losses", args.losses)
        .output("d_x", args.d_logits, octets);
    run_by_rows(context, launch, args.logits.size(0), args.logits.size(1));
  });
}

}  // namespace weft::gpu
