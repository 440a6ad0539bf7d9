// Several formulas in one kernel, whose text is written here from elementwise.wgsl's parts.
#include <algorithm>
#include <cctype>

#include "backend/gpu/launchers/elements.h"
#include "core/fail.h"
#include "core/formulas.h"
#include "core/program_kernel_args.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

/// The formula's text, calling integer.wgsl's functions by their names for that type.
std::string typed_expression(const FusedStep& step) {
  std::string_view rest = formula_info(step.formula).expression;
  if (step.compute == DType::f32) return std::string(rest);
  std::string text;
  while (!rest.empty()) {
    if (std::islower(static_cast<unsigned char>(rest.front())) == 0) {
      text += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    const std::string_view name = take_name(rest);
    text += name;
    const bool is_ours = rest.starts_with('(') && name != "select" && name != "abs";
    if (is_ours) text += message("_{}", step.compute);
  }
  return text;
}

bool is_number_source(const FusedStep::Source& source) {
  return source.step < 0 && !source.operand.tensor.defined();
}

/// The tensors are named t0, t1 and so on, and the numbers n0, n1 and so on.
std::string fused_source(std::span<const FusedStep> steps, const FusedViews& tensors) {
  std::string functions = "#include \"include/math.wgsl\" T=\"f32\"\n";
  for (const DType type : {DType::i32, DType::u32}) {
    if (std::ranges::find(steps, type, &FusedStep::compute) == steps.end()) continue;
    functions +=
        message("#include \"include/math/integer.wgsl\" T=\"{0}\", SUFFIX=\"_{0}\"\n", type);
  }
  std::string body;
  for (size_t place = tensors.outputs; place < tensors.views.size(); ++place) {
    body += message("let x{0} = t{0}_load4(t{0}_at(INDEX), count);\n", place);
  }
  std::string stores;
  for (size_t i = 0, numbers = 0, outputs = 0; i < steps.size(); ++i) {
    const FusedStep& step = steps[i];
    functions += message(
        "#include \"include/formula.wgsl\" NAME=\"formula{0}\", T=\"{1}\", EXPRESSION=\"{2}\"\n"
        "#include \"include/conversion.wgsl\" NAME=\"result{0}\", T=\"{1}\", DTYPE=\"{3}\"\n",
        i, step.compute, typed_expression(step), step.dtype);
    std::string operands;
    for (size_t k = 0; k < step.sources.size(); ++k) {
      std::string value;
      if (is_number_source(step.sources[k])) {
        value = message("bitcast<{}>(p.n{})", step.compute, numbers++);
      } else if (step.sources[k].step >= 0) {
        value = message("v{}", step.sources[k].step);
      } else {
        value = message("x{}", tensors.places[i][k]);
      }
      operands += message("vec4<{}>({}), ", step.compute, value);
    }
    for (size_t k = step.sources.size(); k < 3; ++k)
      operands += message("vec4<{}>(), ", step.compute);
    body += message("let v{0} = result{0}_held(formula{0}({1}));\n", i, operands);
    if (step.out.defined())
      stores += message("t{0}_store4(t{0}_at(INDEX), count, v{1});\n", outputs++, i);
  }
  return message(
      "{}@compute @workgroup_size(256)\n"
      "fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {{\n"
      "#include \"include/element_index.wgsl\"\n{}{}}}\n",
      functions, body, stores);
}

void launch_fused(Context& context, std::span<const FusedStep> steps) {
  FusedViews tensors(steps);
  const std::string text = fused_source(steps, tensors);
  const KernelFile files[] = {{"fused.wgsl", text}};
  in_element_pieces(context, tensors.views, [&] {
    Launch launch(context, "fused", files);
    launch.define("SOURCE", text);  // tells the pipelines apart
    for (int place = 0; place < std::ssize(tensors.views); ++place) {
      (launch.*(place < tensors.outputs ? &Launch::output : &Launch::input))(
          message("t{}", place).c_str(), tensors.views[place], quads);
    }
    int numbers = 0;
    for (const FusedStep& step : steps) {
      for (const FusedStep::Source& source : step.sources) {
        if (!is_number_source(source)) continue;
        launch.integer(message("n{}", numbers++).c_str(),
                       number_bits(source.operand.number, step.compute));
      }
    }
    run_by_elements(launch, tensors.views[0].shape(), 4);
  });
}

/// Whether a launch has room for the first `count` steps, and for what later ones need of them.
bool fits_launch(const Context& context, std::span<const FusedStep> steps, int count) {
  std::vector<Tensor> views = FusedViews(steps.first(count)).views;
  size_t numbers = 0;
  std::vector<bool> spilled(count);
  for (int i = 0; i < std::ssize(steps); ++i) {
    for (const FusedStep::Source& source : steps[i].sources) {
      numbers += i < count && is_number_source(source) ? 1 : 0;
      if (i < count || source.step < 0 || source.step >= count) continue;
      spilled[source.step] = !steps[source.step].out.defined();
    }
  }
  const size_t tensors = views.size() + std::ranges::count(spilled, true);
  views.push_back(steps.back().out);  // laid out as a spilled result is
  view::merge_axes(views);
  const size_t rank = views[0].rank();
  const size_t words = 2 + rank + numbers + tensors * (1 + rank);
  // The driver's mask of writable bindings has 32 bits.
  return tensors <= std::min(context.capabilities.limits().storage_bindings, 31U) &&
         4 * words <= parameter_slot_bytes;
}

/// Removes the first `count` steps, and has them store what later ones need.
std::vector<FusedStep> take_first_steps(std::vector<FusedStep>& steps, int count) {
  std::vector<FusedStep> first(steps.begin(), steps.begin() + count);
  const Tensor model = steps.back().out;
  steps.erase(steps.begin(), steps.begin() + count);
  for (FusedStep& step : steps) {
    for (FusedStep::Source& source : step.sources) {
      if (source.step >= count) {
        source.step -= count;
      } else if (source.step >= 0) {
        FusedStep& maker = first[source.step];
        if (!maker.out.defined())
          maker.out = Tensor::empty(model.shape(), maker.dtype, model.device());
        source = {.operand = maker.out};
      }
    }
  }
  return first;
}

}  // namespace

void fused(Context& context, const FusedArgs& args) {
  std::vector<FusedStep> steps = args.steps;
  while (!steps.empty()) {
    int count = static_cast<int>(steps.size());
    while (count > 1 && !fits_launch(context, steps, count)) --count;
    launch_fused(context, take_first_steps(steps, count));
  }
}

}  // namespace weft::gpu
