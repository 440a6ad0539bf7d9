// Products whose multiplication and addition are chosen.
#include "backend/gpu/launchers/common.h"
#include "core/semiring_kernel_args.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

// In the order of their enums.
constexpr const char* pairing_folds[] = {"sum", "min", "max"};
constexpr const char* pairing_passes[] = {"value", "ties", "slope"};
constexpr const char* pairing_terms[] = {"plus",  "min",         "max",       "differs",
                                         "gap",   "squared_gap", "gap_power", "relative_gap",
                                         "times", "packed_dot"};

uint32_t neutral_bits(TermFold fold, DType dtype) {
  if (fold == TermFold::sum) return 0;
  if (dtype == DType::f32) return fold == TermFold::min ? 0x7F800000 : 0xFF800000;
  return (fold == TermFold::min ? 0xFFFFFFFF : 0) ^ (dtype == DType::i32 ? 0x80000000 : 0);
}

int64_t paired_tiles(const Tensor& out, int64_t side) {
  return out.size(0) * ceil_div(out.size(-2), side) * ceil_div(out.size(-1), side);
}

/// Large tiles read half as much workgroup memory for each result, but need more of it.
int64_t paired_side(const Context& context, const SemiringMatmulArgs& args) {
  const bool large = args.pass == PairingPass::value &&
                     context.capabilities.limits().workgroup_bytes >= 20 << 10 &&
                     std::min(args.out.size(1), args.out.size(2)) > 64 &&
                     paired_tiles(args.out, 128) >= groups_to_fill_gpu;
  return large ? 128 : 64;
}

/// K is cut where there are few tiles, and so that no thread loops for too long.
int64_t paired_parts(int64_t tiles, int64_t depth) {
  constexpr int64_t least_depth = 256;
  constexpr int64_t most_depth = 32768;
  const int64_t useful = std::min(4 * groups_to_fill_gpu / tiles, depth / least_depth);
  return std::max(useful, ceil_div(depth, most_depth));
}

}  // namespace

void semiring_matmul(Context& context, const SemiringMatmulArgs& args) {
  const DType dtype = args.out.dtype();
  require_dtype("semiring_matmul", dtype, args.out.device());
  const int64_t side = paired_side(context, args);
  const int64_t parts = paired_parts(paired_tiles(args.out, side), args.a.size(2));
  const Shape shape = {args.out.size(0), parts, args.out.size(1), args.out.size(2)};
  SemiringMatmulArgs piece = args;
  piece.b = view::transpose(args.b);
  piece.out =
      parts == 1 ? view::unsqueeze(args.out, 1) : Tensor::empty(shape, dtype, args.out.device());

  const auto flops = [&] {
    // A term and its fold cost about as much as two multiply-adds.
    return 4.0 * static_cast<double>(piece.a.numel()) * static_cast<double>(piece.b.size(1));
  };
  const auto run_piece = [&](const Origin& origin) {
    const int64_t depth = piece.a.size(2);
    constexpr Vectors lines = {4, 1};
    Launch(context, "semiring_matmul")
        .input("a", piece.a, lines)
        .input("b", piece.b, lines)
        .input("winners", piece.winners, lines)
        .input("weights", piece.weights)
        .input("centre", piece.centre, quads)
        .output("out", piece.out, quads)
        .define("T", std::string(to_string(dtype)))
        .define("PASS", pairing_passes[static_cast<int>(args.pass)])
        .define("FOLD", pairing_folds[static_cast<int>(args.fold())])
        .define("TERM", pairing_terms[static_cast<int>(args.pairing.term)])
        .define("QUADS", side / 64)
        // Drivers do not list this extension of WGSL, but it is older than their subgroups.
        .define("PACKED_DOT", context.capabilities.has(WEFT_FEATURE_SUBGROUPS))
        .integer("m", piece.a.size(1))
        .integer("n", piece.b.size(1))
        .integer("k", depth)
        .integer("parts", parts)
        .integer("part_depth", round_up(ceil_div(depth, parts), 16))
        .integer("continues", origin['k'] > 0)
        .integer("neutral", neutral_bits(args.fold(), dtype))
        .real("power", args.pairing.power)
        .flops(flops())
        .sizes({piece.a.size(1), piece.b.size(1), depth})
        .run(paired_tiles(piece.out, side) * parts);
  };
  const std::vector<Labelled> tensors = {{&piece.a, "bmk"},       {&piece.b, "bnk"},
                                         {&piece.winners, "bmk"}, {&piece.weights, "k"},
                                         {&piece.centre, "bmn"},  {&piece.out, "bpmn"}};
  in_pieces(context, tensors, "bmnk", run_piece, flops());
  if (parts == 1) return;

  const Reduction reduction = args.fold() == TermFold::sum   ? Reduction::sum
                              : args.fold() == TermFold::min ? Reduction::min
                                                             : Reduction::max;
  const int64_t area = shape[2] * shape[3];
  reduce(context, {reduction, view::reshape(piece.out, {shape[0], parts, area}),
                   view::reshape(args.out, {shape[0], area})});
}

}  // namespace weft::gpu
