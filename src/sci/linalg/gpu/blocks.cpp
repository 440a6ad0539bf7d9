#include "sci/linalg/gpu/blocks.h"

#include "core/formulas.h"

namespace weft::linalg::dense {

void launch_pieces(gpu::Context& context, const char* kernel,
                   const std::vector<KernelTensor>& tensors, const FinishLaunch& finish) {
  std::vector<gpu::Labelled> labelled;
  labelled.reserve(tensors.size());
  for (const KernelTensor& entry : tensors) labelled.push_back({entry.tensor, entry.axes});
  gpu::in_pieces(context, labelled, "bc", [&](const gpu::Origin& origin) {
    gpu::Launch launch = sci::launch(context, kernel);
    for (const auto& [name, tensor, axes, written, vectors] : tensors) {
      const bool has_parts = tensor->defined() && is_complex(tensor->dtype());
      const Tensor bound = has_parts ? view::as_real(*tensor) : *tensor;
      written ? launch.output(name, bound, vectors) : launch.input(name, bound, vectors);
    }
    const Tensor& first = *tensors[0].tensor;
    launch.define("COMPLEX", is_complex(first.dtype())).integer("batch", first.size(0));
    finish(launch.sizes(first.shape()), origin);
  });
}

int64_t team_size(const gpu::Context& context, const Tensor& a) {
  if (std::max(a.size(1), a.size(2)) <= most_fraction_free) return 8;
  const int64_t entries = a.size(1) * a.size(2);
  return entries <= 1024 ? 64 : entries <= 8192 ? 256 : gpu::most_threads(context);
}

void run_by_teams(const gpu::Context& context, gpu::Launch& launch, const Tensor& a) {
  const int64_t lanes = team_size(context, a);
  // Such an adapter silently ends a thread's loops after 65,535 iterations.
  if (context.capabilities.adapter.kind == WEFT_ADAPTER_SOFTWARE && a.size(1) > lanes * 8192) {
    fail<UnsupportedError>("linalg", "{} rows are more than a software adapter can factor, {}",
                           a.size(1), lanes * 8192);
  }
  // Waiting for memory makes each step cost about as much as this many operations an entry.
  constexpr double step_cost = 100;
  launch.define("LANES", lanes)
      .integer("rows", a.size(1))
      .integer("columns", a.size(2))
      .flops(step_cost * static_cast<double>(a.numel() * shorter_side(a)))
      .run(ceil_div(a.size(0) * lanes, std::max<int64_t>(lanes, 256)));
}

int64_t panel_width(int64_t rows) {
  int64_t width = 64;
  while (width > 1 && rows * width * width > int64_t{1} << 20) width /= 2;
  return width;
}

void subtract_product(const Tensor& c, const Tensor& a, const Tensor& b) {
  if (c.numel() == 0) return;
  const Tensor out = transpose(c);
  if (is_complex(c.dtype())) {
    return ops::map_into(out, Formula::subtract, {out, matmul(transpose(b), transpose(a))});
  }
  backend_of(c).matmul({.a = -transpose(b), .b = transpose(a), .out = out, .residual = out});
}

}  // namespace weft::linalg::dense
