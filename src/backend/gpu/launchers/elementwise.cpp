// Kernels that treat each element alone.
#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/gpu/launchers/elements.h"
#include "core/complex_formulas.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

constexpr const char* operand_names[] = {"a", "b", "c"};
constexpr const char* number_names[] = {"a_number", "b_number", "c_number"};

}  // namespace

void elementwise(Context& context, Formula formula, std::span<const Operand> inputs, DType compute,
                 const Tensor& out) {
  std::vector<Tensor> views = {out};
  for (const Operand& input : inputs) {
    if (input.tensor.defined()) views.push_back(input.tensor);
  }
  if (formula == Formula::copy && views.size() == 2) {
    if (copy_by_words(context, views[1], out)) return;
    if (views[1].dtype() == out.dtype()) compute = DType::u32;
  }
  if (complex_compute(formula, inputs, compute, out.dtype())) {
    return complex_elementwise(context, formula, inputs, out);
  }
  const FormulaInfo& info = formula_info(formula);
  for (const Tensor& x : views) require_dtype(info.name, x.dtype(), out.device());
  require_dtype(info.name, compute, out.device());

  in_element_pieces(context, views, [&] {
    Launch launch(context, "elementwise");
    launch.output("out", views.front(), quads)
        .define("FORMULA", std::string(info.expression))
        .define("T", std::string(to_string(compute)));
    for (size_t i = 0, next_view = 1; i < std::size(operand_names); ++i) {
      const bool is_tensor = i < inputs.size() && inputs[i].tensor.defined();
      launch.input(operand_names[i], is_tensor ? views[next_view++] : Tensor(), quads);
      if (is_tensor) continue;
      launch.integer(number_names[i],
                     i < inputs.size() ? number_bits(inputs[i].number, compute) : 0);
    }
    run_by_elements(launch, views.front().shape(), 4);
  });
}

void arange(Context& context, double start, double step, Tensor out) {
  const bool exact =
      !is_floating(out.dtype()) && start == std::floor(start) && step == std::floor(step);
  in_pieces(context, {{&out, "n"}}, "n", [&](const Origin& origin) {
    Launch launch(context, "arange");
    if (exact) {  // unsigned arithmetic wraps, which gives negative values too
      launch.integer("start", std::llround(start)).integer("step", std::llround(step));
    } else {
      launch.real("start", start).real("step", step);
    }
    launch.output("out", out, quads)
        .define("T", exact ? "u32" : "f32")
        .integer("first", origin['n'])
        .integer("size", out.numel())
        .run(ceil_div(out.numel(), 1024));
  });
}

void random(Context& context, RandomArgs args) {
  in_pieces(context, {{&args.out, "n"}}, "n", [&](const Origin& origin) {
    Launch(context, "random")
        .input("key", args.key)
        .output("out", args.out, quads)
        .define("NORMAL", args.distribution == Distribution::normal)
        .real("shift", args.shift)
        .real("scale", args.scale)
        .integer("first_block", origin['n'] / 4)
        .integer("size", args.out.numel())
        .run(ceil_div(args.out.numel(), 1024));
  });
}

void dropout(Context& context, DropoutArgs args) {
  const std::vector<Labelled> tensors = {{&args.x, "n"}, {&args.residual, "n"}, {&args.out, "n"}};
  in_pieces(context, tensors, "n", [&](const Origin& origin) {
    Launch launch(context, "dropout");
    add_dropout(launch, args.mask)
        .input("x", args.x, octets)
        .input("residual", args.residual, octets)
        .output("out", args.out, octets)
        .integer("first_block", origin['n'] / 8)
        .integer("size", args.out.numel())
        .run(ceil_div(args.out.numel(), 2048));
  });
}

void adamw(Context& context, AdamWArgs args) {
  const auto log_of = [](double beta) { return std::log(std::max(beta, 1e-30)); };
  std::vector<Labelled> tensors;
  for (Tensor* x : {&args.parameters, &args.gradients, &args.first_moment, &args.second_moment,
                    &args.half_copy}) {
    if (x->defined()) *x = view::reshape(*x, {x->numel()});
    tensors.push_back({x, "n"});
  }
  in_pieces(context, tensors, "n", [&](const Origin&) {
    Launch(context, "adamw")
        .input("gradients", args.gradients, quads)
        .input("step", args.step)
        .output("weights", args.parameters, quads)
        .output("first", args.first_moment, quads)
        .output("second", args.second_moment, quads)
        .output("half_copy", args.half_copy, quads)
        .real("beta1", args.beta1)
        .real("beta2", args.beta2)
        .real("one_minus_beta1", 1 - args.beta1)
        .real("one_minus_beta2", 1 - args.beta2)
        .real("log_beta1", log_of(args.beta1))
        .real("log_beta2", log_of(args.beta2))
        .real("epsilon", args.epsilon)
        .real("weight_decay", args.weight_decay)
        .integer("size", args.parameters.numel())
        .run(ceil_div(args.parameters.numel(), 1024));
  });
}

}  // namespace weft::gpu
