// Running totals: one pass, or else the totals of parts, their own running totals, and then the
// parts. No workgroup waits for another, because WebGPU does not promise that both run.
#include "backend/gpu/launchers/common.h"
#include "core/order_kernel_args.h"

namespace weft::gpu {
namespace {

struct ScanPlan {
  explicit ScanPlan(const Tensor& x) : along(x.size(2) < 16) {
    const int64_t n = x.size(1);
    lines = x.size(0) * (along ? x.size(2) : ceil_div(x.size(2), 4));
    lanes = along ? power_of_two(ceil_div(n, 16), 1, 256) : 1;
    const int64_t round = along ? 16 * lanes : 4;
    // A second pass costs half as much again, so it must make up for many idle threads.
    const int64_t threads = lines * lanes;
    const int64_t parts_wanted =
        threads >= 256 * groups_to_fill_gpu ? 1 : ceil_div(32 * 256 * groups_to_fill_gpu, threads);
    const int64_t rounds = ceil_div(n, round * parts_wanted);
    const int64_t most_rounds = std::min<int64_t>(ceil_div(n, round), 1024);
    part_size = round * std::min(std::max<int64_t>(rounds, 4), most_rounds);
    parts = ceil_div(n, part_size);
  }

  bool along;
  int64_t lines, lanes, part_size, parts;
};

uint32_t scan_neutral_bits(Running running, DType compute) {
  if (running == Running::sum) return 0;
  if (running == Running::product) return compute == DType::f32 ? 0x3F800000 : 1;
  const bool lowest = running == Running::max;
  if (compute == DType::f32) return lowest ? 0xFF800000 : 0x7F800000;
  if (compute == DType::i32) return lowest ? 0x80000000 : 0x7FFFFFFF;
  return lowest ? 0 : 0xFFFFFFFF;
}

/// Either `totals` or `out` is written.
struct ScanPass {
  Tensor carries, totals, out;
};

void launch_scan(Context& context, Running running, DType compute, const Tensor& x,
                 const ScanPass& pass, int64_t first_part) {
  constexpr const char* names[] = {"sum", "product", "max", "min"};
  const ScanPlan plan(x);
  const Vectors entries = {4, plan.along ? 1 : 2};
  const Vectors of_parts = {plan.along ? 1 : 4};
  Launch(context, "scan")
      .input("x", x, entries)
      .input("carries", pass.carries, of_parts)
      .output("totals", pass.totals, of_parts)
      .output("out", pass.out, entries)
      .define("OP", names[static_cast<int>(running)])
      .define("T", std::string(to_string(compute)))
      .define("ALONG", plan.along)
      .define("LANES", plan.lanes)
      .integer("neutral", scan_neutral_bits(running, compute))
      .integer("outer", x.size(0))
      .integer("n", x.size(1))
      .integer("inner", x.size(2))
      .integer("parts", plan.parts)
      .integer("part_size", plan.part_size)
      .integer("first_part", first_part)
      .sizes(x.shape())
      .run(ceil_div(plan.lines * plan.parts * plan.lanes, 256));
}

}  // namespace

void scan(Context& context, const ScanArgs& args) {
  require_dtype("scan", args.x.dtype(), args.x.device());
  const DType compute = compute_dtype(args.out.dtype());
  Tensor x = args.x;
  Tensor out = args.out;
  const std::vector<Labelled> tensors = {{&x, "oni"}, {&out, "oni"}};
  in_pieces(context, tensors, "oi", [&](const Origin&) {
    // Every piece of the axis gets parts of its own. Returns the count of all of them.
    const auto over_pieces = [&](const auto& visit) {
      int64_t parts = 0;
      in_pieces(context, tensors, "n", [&](const Origin&) {
        visit(parts);
        parts += ScanPlan(x).parts;
      });
      return parts;
    };
    Tensor carries;
    if (const int64_t parts = over_pieces([](int64_t) {}); parts > 1) {
      const Tensor totals = Tensor::empty({x.size(0), parts, x.size(2)}, compute, x.device());
      over_pieces([&](int64_t first) {
        launch_scan(context, args.running, compute, x, {.totals = totals}, first);
      });
      carries = Tensor::empty(totals.shape(), compute, x.device());
      scan(context, {args.running, totals, carries});
    }
    over_pieces([&](int64_t first) {
      launch_scan(context, args.running, compute, x, {.carries = carries, .out = out}, first);
    });
  });
}

}  // namespace weft::gpu
