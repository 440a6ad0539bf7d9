// Elementwise formulas of complex numbers.
#include "backend/gpu/launchers/elements.h"
#include "core/complex_formulas.h"
#include "core/fail.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

#define WEFT_QUOTE(...) #__VA_ARGS__
#define WEFT_OPERANDS_1 "(a: C)"
#define WEFT_OPERANDS_2 "(a: C, b: C)"
#define WEFT_OPERANDS_3 "(a: C, b: C, c: C)"
#define WEFT_ROW(name, operands, ...) \
  "fn complex_" #name WEFT_OPERANDS_##operands " -> C { " WEFT_QUOTE(__VA_ARGS__) " }\n"
#define WEFT_HELPER(name, ...) "fn " #name "(x: T, y: T) -> T { " WEFT_QUOTE(__VA_ARGS__) " }\n"
constexpr KernelFile complex_rows[] = {
    {"complex_formulas.wgsl", WEFT_COMPLEX_HELPERS(WEFT_HELPER) WEFT_COMPLEX_FORMULAS(WEFT_ROW)}};
#undef WEFT_HELPER
#undef WEFT_ROW
#undef WEFT_OPERANDS_3
#undef WEFT_OPERANDS_2
#undef WEFT_OPERANDS_1
#undef WEFT_QUOTE

struct ComplexNames {
  const char *tensor, *form, *real, *imaginary;
};
constexpr ComplexNames complex_names[] = {{"a", "a_form", "a_real", "a_imaginary"},
                                          {"b", "b_form", "b_real", "b_imaginary"},
                                          {"c", "c_form", "c_real", "c_imaginary"}};

/// A tensor as elementwise_complex.wgsl takes it.
struct ComplexForm {
  explicit ComplexForm(const Tensor& x) : tensor(x) {
    if (!is_complex(x.dtype())) return;
    tensor = view::as_real(x);
    name = x.stride(-1) == 1 ? "dense" : "spaced";
    if (x.stride(-1) != 1) return;
    Shape shape = x.shape();
    shape[-1] *= 2;
    tensor = view::reshape(tensor, shape);
    vectors = quads;
  }

  Tensor tensor;
  std::string name = "real";
  Vectors vectors;
};

}  // namespace

void complex_elementwise(Context& context, Formula formula, std::span<const Operand> inputs,
                         const Tensor& out) {
  const std::string_view op = formula_info(formula).name;
  std::vector<Tensor> views = {out};
  for (const Operand& input : inputs) {
    if (input.tensor.defined()) views.push_back(input.tensor);
  }
  for (auto x = views.rbegin(); x != views.rend(); ++x) {  // an error names an input, if it can
    if (x->dtype() != DType::c64) require_dtype(op, x->dtype(), out.device());
  }
  in_element_pieces(context, views, [&] {
    Launch launch(context, "elementwise_complex", complex_rows);
    const ComplexForm result(views.front());
    launch.output("out", result.tensor, result.vectors)
        .define("out_form", result.name)
        .define("FORMULA", message("complex_{}", op))
        .define("OPERANDS", std::ssize(inputs))
        .define("T", "f32");
    for (size_t i = 0, next_view = 1; i < inputs.size(); ++i) {
      const ComplexNames& names = complex_names[i];
      if (inputs[i].tensor.defined()) {
        const ComplexForm form(views[next_view++]);
        launch.input(names.tensor, form.tensor, form.vectors).define(names.form, form.name);
      } else {
        launch.define(names.form, "number")
            .real(names.real, inputs[i].number)
            .real(names.imaginary, inputs[i].imaginary);
      }
    }
    run_by_elements(launch, views.front().shape(), 2);
  });
}

}  // namespace weft::gpu
