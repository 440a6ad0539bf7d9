// Reductions: one pass, or passes over partial results where one would leave the GPU idle.
#include "backend/gpu/launchers/common.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

/// Each is (outer, ·, inner) or undefined. An arg reduction has the values' indices, and the parts
/// of a spread have their counts there, beside their means.
struct Candidates {
  Tensor values, indices, means;
};

struct Plan {
  bool along;  ///< vectors run along the reduced axis
  int64_t lanes;
  int64_t groups_a_part;
  int64_t part_size;
  int64_t parts;
};

Plan plan_for(const Tensor& x) {
  const int64_t n = x.size(1);
  Plan plan{.along = x.size(2) == 1 || (x.stride(1) == 1 && x.stride(2) != 1)};
  const int64_t items = x.size(0) * (plan.along ? x.size(2) : ceil_div(x.size(2), 4));
  plan.lanes = plan.along ? power_of_two(ceil_div(n, 16), 1, 256)
                          : power_of_two(ceil_div(n, 4), 1, 256 / power_of_two(items, 1, 16));
  plan.groups_a_part = ceil_div(items, 256 / plan.lanes);

  // A thread makes from 4 to 256 rounds of four loads: enough to be worth a second pass, and few
  // enough for its running sum to stay accurate.
  const int64_t round = plan.lanes * (plan.along ? 16 : 4);
  const int64_t parts_wanted =
      ceil_div((plan.along ? 32 : 8) * groups_to_fill_gpu, plan.groups_a_part);
  plan.part_size = round * std::clamp<int64_t>(ceil_div(n, round * parts_wanted), 4, 256);
  plan.parts = ceil_div(n, plan.part_size);
  return plan;
}

const char* operation_name(Reduction reduction) {
  if (reduction == Reduction::sum) return "sum";
  if (reduction == Reduction::sum_of_squares) return "sum_of_squares";
  if (reduction == Reduction::spread) return "spread";
  if (reduction == Reduction::product) return "product";
  return reduction == Reduction::max || reduction == Reduction::argmax ? "max" : "min";
}

class Reducer {
 public:
  Reducer(Context& context, Reduction reduction, DType compute, Tensor centre = {})
      : context_(context), reduction_(reduction), compute_(compute), centre_(std::move(centre)) {}

  void run(Candidates from, Candidates into, double scale) {
    // Every piece of the reduced axis gets parts of its own.
    const std::vector<Labelled> sources = {
        {&from.values, "oni"}, {&from.indices, "oni"}, {&from.means, "oni"}};
    std::vector<Labelled> tensors = sources;
    tensors.insert(tensors.end(),
                   {{&into.values, "opi"}, {&into.indices, "opi"}, {&centre_, "oi"}});
    in_pieces(context_, tensors, "oi", [&](const Origin&) {
      int64_t parts = 0;
      in_pieces(context_, sources, "n",
                [&](const Origin&) { parts += plan_for(from.values).parts; });
      if (parts == 1) return launch(from, into, 0, scale);

      const Shape shape = {from.values.size(0), parts, from.values.size(2)};
      Candidates partial{Tensor::empty(shape, compute_, from.values.device())};
      const bool spreads = reduction_ == Reduction::spread;
      if (into.indices.defined() || spreads) {
        partial.indices = Tensor::empty(shape, DType::i32, from.values.device());
      }
      if (spreads) partial.means = Tensor::empty(shape, compute_, from.values.device());
      int64_t done = 0;
      in_pieces(context_, sources, "n", [&](const Origin& origin) {
        const int64_t count = plan_for(from.values).parts;
        Candidates own = partial;
        for (Tensor* x : {&own.values, &own.indices, &own.means}) {
          if (x->defined()) *x = view::narrow(*x, 1, done, count);
        }
        launch(from, own, origin['n'], 1);
        done += count;
      });
      const bool squared = reduction_ == Reduction::sum_of_squares;
      Reducer(context_, squared ? Reduction::sum : reduction_, compute_).run(partial, into, scale);
    });
  }

 private:
  void launch(const Candidates& from, const Candidates& into, int64_t first_index, double scale) {
    const Tensor& x = from.values;
    const Plan plan = plan_for(x);
    const Vectors reads = {4, plan.along ? 1 : 2};
    const Vectors writes = {plan.along ? 1 : 4};
    Launch(context_, "reduce")
        .input("x", x, reads)
        .input("x_index", from.indices, reads)
        .input("x_mean", from.means, reads)
        .input("centre", centre_, writes)
        .output("out", into.values, writes)
        .output("out_index", into.indices, writes)
        .output("out_mean", into.means, writes)
        .define("OP", operation_name(reduction_))
        .define("T", std::string(to_string(compute_)))
        .define("ALONG", plan.along)
        .define("LANES", plan.lanes)
        .integer("outer", x.size(0))
        .integer("n", x.size(1))
        .integer("inner", x.size(2))
        .integer("parts", plan.parts)
        .integer("part_size", plan.part_size)
        .integer("first_index", first_index)
        .real("scale", scale)
        .sizes(x.shape())
        .run(plan.groups_a_part * plan.parts);
  }

  Context& context_;
  Reduction reduction_;
  DType compute_;
  Tensor centre_;
};

}  // namespace

void reduce(Context& context, ReduceArgs args) {
  const bool wants_index =
      args.reduction == Reduction::argmax || args.reduction == Reduction::argmin;
  const bool floating = !wants_index && is_floating(args.out.dtype());
  Candidates into;
  (wants_index ? into.indices : into.values) = view::unsqueeze(args.out, 1);
  // A spread is taken about its first entry, so that the running means keep their digits.
  Tensor centre = args.reduction == Reduction::spread ? view::select(args.x, 1, 0) : Tensor();
  Reducer(context, args.reduction, floating ? DType::f32 : compute_dtype(args.x.dtype()),
          std::move(centre))
      .run({std::move(args.x)}, into, args.scale);
}

}  // namespace weft::gpu
