#include "core/unfused.h"

#include "core/backend.h"
#include "core/formulas.h"
#include "core/view.h"

namespace weft {

void apply_gate(const Tensor& z, Activation activation, const Tensor& out) {
  const int64_t width = out.size(-1);
  Operand halves[] = {view::narrow(z, -1, 0, width), view::narrow(z, -1, width, width)};
  const DType compute = compute_dtype(out.dtype());
  Backend& backend = backend_of(out);
  if (activation == Activation::silu) {
    return backend.elementwise(Formula::swiglu, halves, compute, out);
  }
  backend.elementwise(activation_formula(activation), {halves, 1}, compute, out);
  halves[0] = out;
  backend.elementwise(Formula::multiply, halves, compute, out);
}

void matmul_then_gate(const MatmulArgs& args) {
  const Tensor& out = args.out;
  const Tensor z =
      Tensor::empty({out.size(0), out.size(1), 2 * out.size(2)}, out.dtype(), out.device());
  backend_of(out).matmul({.a = args.a, .b = args.b, .out = z, .norm = args.norm});
  apply_gate(z, args.activation, out);
}

CachedAttentionArgs rotated_first(CachedAttentionArgs args) {
  if (!args.rotation.turns.defined()) return args;
  const Tensor starts =
      view::broadcast(view::unsqueeze(args.lengths, 1), {args.q.size(0), args.q.size(1)});
  for (Tensor* heads : {&args.q, &args.k}) {
    const Tensor rotated = Tensor::empty(heads->shape(), heads->dtype(), heads->device());
    backend_of(rotated).rope({.x = *heads,
                              .positions = starts,
                              .adds_index = true,
                              .rotation = args.rotation,
                              .rotated_heads = heads->size(2),
                              .out = rotated});
    *heads = rotated;
  }
  args.rotation = {};
  return args;
}

}  // namespace weft
