#include "core/view.h"
#include "sci/gpu/launch.h"
#include "sci/special/function.h"

namespace weft::special {

void Evaluation::on_gpu(gpu::Context& context) const {
  constexpr const char* view_names[] = {"out", "x0", "x1", "x2"};
  constexpr const char* size_names[] = {"size0", "size1", "size2", "size3",
                                        "size4", "size5", "size6", "size7"};
  std::vector<Tensor> views = arguments;
  views.insert(views.begin(), out);
  view::merge_axes(views);
  const std::string_view axes = std::string_view("abcdefgh").substr(0, views.front().rank());
  std::vector<gpu::Labelled> labelled;
  labelled.reserve(views.size());
  for (Tensor& x : views) labelled.push_back({&x, axes});

  const auto run_piece = [&](const gpu::Origin&) {
    Shape shape = views.front().shape();
    gpu::Launch launch = sci::launch(context, "special/gpu/special");
    launch.output("out", views.front(), gpu::quads)
        .define("FUNCTION", function.name)
        .define("FILE", function.file)
        .define("ARITY", std::ssize(arguments))
        .define("RANK", shape.rank())
        .flops(function.flops * static_cast<double>(shape.numel()))
        .sizes(shape);
    for (size_t i = 1; i < views.size(); ++i) launch.input(view_names[i], views[i], gpu::quads);
    for (int axis = 0; axis < shape.rank(); ++axis) launch.integer(size_names[axis], shape[axis]);
    shape[-1] = ceil_div(shape[-1], 4);
    launch.integer("items", shape.numel()).run(ceil_div(shape.numel(), 256));
  };
  gpu::in_pieces(context, labelled, axes, run_piece,
                 function.flops * static_cast<double>(out.numel()));
}

}  // namespace weft::special
