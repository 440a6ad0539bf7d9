// The kernels of Deep Delta Learning: the update, its gate and value, and short convolutions.
#include "backend/gpu/launchers/common.h"
#include "core/fail.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

constexpr int64_t widest_held_row = 32768;

/// Runs a kernel that is built on kernels/include/held_row.wgsl.
void run_by_held_rows(Launch& launch, const Tensor& rows) {
  const int64_t count = rows.size(0), columns = rows.size(1);
  if (columns > widest_held_row) {
    fail<UnsupportedError>("delta", "a GPU takes a width of at most {}, not {}", widest_held_row,
                           columns);
  }
  const int64_t quads_a_thread = count >= 16 * groups_to_fill_gpu ? 6 : 2;
  const int64_t lanes = power_of_two(ceil_div(columns, 4 * quads_a_thread), 1, 256);
  launch.define("LANES", lanes)
      .define("QUADS", ceil_div(columns, 4 * lanes))
      .integer("rows", count)
      .integer("columns", columns)
      .sizes(rows.shape())
      .run(ceil_div(count, 256 / lanes));
}

/// out (m, n) = a sum over rows, in two stages. `launch` sums each run of `part_rows` rows of the
/// present piece into partials (parts, m, n); `rows` counts that piece's rows.
void sum_in_parts(Context& context, const std::vector<Labelled>& tensors, std::string_view letters,
                  const std::function<int64_t()>& rows, int64_t part_rows, const Tensor& out,
                  const std::function<void(const Tensor& partials)>& launch) {
  int64_t parts = 0;
  in_pieces(context, tensors, letters,
            [&](const Origin&) { parts += ceil_div(rows(), part_rows); });
  const Tensor partials =
      Tensor::empty({parts, out.size(0), out.size(1)}, DType::f32, out.device());
  int64_t done = 0;
  in_pieces(context, tensors, letters, [&](const Origin&) {
    const int64_t own_parts = ceil_div(rows(), part_rows);
    launch(view::narrow(partials, 0, done, own_parts));
    done += own_parts;
  });
  reduce(context, {Reduction::sum, view::reshape(partials, {1, parts, out.numel()}),
                   view::reshape(out, {1, out.numel()})});
}

Launch& add_update(Launch& launch, const DeltaUpdateArgs& args) {
  return launch.input("state", args.state, quads)
      .input("direction", args.direction, quads)
      .input("controls", args.controls)
      .integer("channels", args.state.size(1))
      .real("epsilon_squared", args.epsilon * args.epsilon);
}

/// What kernels/include/control_heads.wgsl needs.
Launch& add_heads(Launch& launch, const DeltaControlsArgs& args) {
  const auto& [first, second] = args.heads;
  return launch.input("x", args.x, quads)
      .input("gain", args.gain, quads)
      .input("weight0", first.weight, quads)
      .input("weight1", second.weight, quads)
      .define("NORMALISED0", first.normalised)
      .define("NORMALISED1", second.normalised)
      .integer("outputs0", first.outputs())
      .integer("outputs1", second.outputs());
}

void control_parameter_gradients(Context& context, DeltaControlsBackwardArgs& args) {
  DeltaControlsArgs& forward = args.forward;
  // A thread holds its part's rows in registers, and each row lengthens the shader.
  const int64_t part_rows = forward.x.size(0) >= 16 * groups_to_fill_gpu ? 32 : 8;
  const int64_t columns = forward.x.size(1);
  const auto rows = [&] { return forward.x.size(0); };
  const std::vector<Labelled> tensors = {
      {&forward.x, "rc"}, {&forward.slopes, "rms"}, {&args.d_out, "rm"}};
  sum_in_parts(context, tensors, "r", rows, part_rows, args.d_parameters, [&](const Tensor& sums) {
    Launch launch(context, "delta_controls_weights");
    add_heads(launch, forward)
        .input("slopes", forward.slopes, quads)
        .input("d_out", args.d_out)
        .output("partials", sums, quads)
        .define("PART_ROWS", part_rows)
        .integer("rows", rows())
        .integer("columns", columns)
        .sizes(forward.x.shape())
        .run(sums.size(0) * ceil_div(columns, 256));
  });
}

/// Runs a kernel that is built on kernels/include/conv_token.wgsl.
void run_by_tokens(Launch& launch, const Tensor& x, const ConvHistory& history) {
  launch.input("x", x, quads)
      .input("page_table", history.page_table)
      .input("lengths", history.lengths);
  if (history.inputs.defined()) {
    launch.define("PAGE_SIZE", history.page_size)
        .define("DEPTH", history.inputs.size(1))
        .integer("pages", history.page_table.size(1))
        .integer("slots", history.inputs.size(0) * history.page_size);
  }
  const int64_t rows = x.size(0) * x.size(1);
  launch.define("INPUTS", x.size(2))
      .integer("rows", rows)
      .integer("tokens", x.size(1))
      .integer("columns", x.size(3))
      .sizes(x.shape())
      .run(ceil_div(rows, 8) * ceil_div(x.size(3), 128));
}

}  // namespace

void delta_update(Context& context, DeltaUpdateArgs args) {
  const std::vector<Labelled> tensors = {
      {&args.state, "rjc"}, {&args.out, "rjc"}, {&args.direction, "rc"}, {&args.controls, "rm"}};
  in_pieces(context, tensors, "r", [&](const Origin&) {
    Launch launch(context, "delta_update");
    add_update(launch, args).output("out", args.out, quads);
    run_by_held_rows(launch, args.direction);
  });
}

void delta_update_backward(Context& context, DeltaUpdateBackwardArgs args) {
  DeltaUpdateArgs& forward = args.forward;
  const std::vector<Labelled> tensors = {{&forward.state, "rjc"},   {&args.d_out, "rjc"},
                                         {&args.d_state, "rjc"},    {&forward.direction, "rc"},
                                         {&args.d_direction, "rc"}, {&forward.controls, "rm"},
                                         {&args.d_controls, "rm"}};
  in_pieces(context, tensors, "r", [&](const Origin&) {
    Launch launch(context, "delta_update_backward");
    add_update(launch, forward)
        .input("d_out", args.d_out, quads)
        .output("d_state", args.d_state, quads)
        .output("d_direction", args.d_direction, quads)
        .output("d_controls", args.d_controls);
    run_by_held_rows(launch, forward.direction);
  });
}

void delta_controls(Context& context, DeltaControlsArgs args) {
  const std::vector<Labelled> tensors = {{&args.x, "rc"}, {&args.out, "rm"}, {&args.slopes, "rms"}};
  in_pieces(context, tensors, "r", [&](const Origin&) {
    Launch launch(context, "delta_controls");
    add_heads(launch, args)
        .input("bias0", args.heads[0].bias)
        .input("bias1", args.heads[1].bias)
        .output("out", args.out)
        .output("slopes", args.slopes, quads)
        .real("range0", args.heads[0].range)
        .real("range1", args.heads[1].range)
        .real("epsilon", args.epsilon);
    run_by_held_rows(launch, args.x);
  });
}

void delta_controls_backward(Context& context, DeltaControlsBackwardArgs args) {
  DeltaControlsArgs& forward = args.forward;
  if (args.d_parameters.defined()) control_parameter_gradients(context, args);
  if (!args.d_x.defined()) return;
  const std::vector<Labelled> tensors = {{&forward.x, "rc"},
                                         {&args.addend, "rc"},
                                         {&args.d_x, "rc"},
                                         {&forward.slopes, "rms"},
                                         {&args.d_out, "rm"}};
  in_pieces(context, tensors, "r", [&](const Origin&) {
    Launch launch(context, "delta_controls_backward");
    add_heads(launch, forward)
        .input("slopes", forward.slopes, quads)
        .input("d_out", args.d_out)
        .input("addend", args.addend, quads)
        .output("d_x", args.d_x, quads);
    run_by_held_rows(launch, forward.x);
  });
}

void short_conv(Context& context, ShortConvArgs args) {
  ConvHistory& history = args.history;
  const int64_t taps = args.weight.size(2);
  const std::vector<Labelled> tensors = {{&args.x, "btic"},
                                         {&args.out, "btoc"},
                                         {&args.addend, "btoc"},
                                         {&history.page_table, "bp"},
                                         {&history.lengths, "b"}};
  const bool tokens_stand_alone = taps == 1 && !history.inputs.defined();
  in_pieces(context, tensors, tokens_stand_alone ? "bt" : "b", [&](const Origin&) {
    Launch launch(context, "short_conv");
    launch.input("weight", args.weight, quads)
        .input("addend", args.addend, quads)
        .input("history", history.inputs, quads)
        .output("out", args.out, quads)
        .define("OUTPUTS", args.out.size(2))
        .define("TAPS", taps)
        .define("BACKWARDS", args.backwards);
    run_by_tokens(launch, args.x, history);
    if (!history.inputs.defined()) return;
    // A dispatch of its own, because it overwrites what other threads of the first have to read.
    Launch write(context, "history_write");
    run_by_tokens(write.output("history", history.inputs, quads), args.x, history);
  });
}

void short_conv_weights(Context& context, ShortConvWeightsArgs args) {
  constexpr int64_t part_rows = 32;
  const int64_t inputs = args.x.size(2), outputs = args.d_out.size(2), columns = args.x.size(3);
  const int64_t taps = args.d_weight.size(2);
  const auto rows = [&] { return args.x.size(0) * args.x.size(1); };
  sum_in_parts(context, {{&args.x, "btic"}, {&args.d_out, "btoc"}}, taps == 1 ? "bt" : "b", rows,
               part_rows, view::reshape(args.d_weight, {outputs * inputs * taps, columns}),
               [&](const Tensor& sums) {
                 Launch(context, "short_conv_weights")
                     .input("x", args.x, quads)
                     .input("d_out", args.d_out, quads)
                     .output("partials", sums, quads)
                     .define("TAPS", taps)
                     .integer("inputs", inputs)
                     .integer("pairs", outputs * inputs)
                     .integer("rows", rows())
                     .integer("tokens", args.x.size(1))
                     .integer("columns", columns)
                     .integer("part_rows", part_rows)
                     .sizes(args.x.shape())
                     .run(sums.size(0) * outputs * inputs * ceil_div(columns, 256));
               });
}

}  // namespace weft::gpu
