// Products with a few rows, which are bound by reading b.
#include "backend/gpu/launchers/product.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

constexpr int64_t max_plain_depth = 16384;

struct Teams {
  int64_t lanes;
  int64_t columns;  // of one team

  int64_t threads() const { return lanes * std::max<int64_t>(128 / lanes, 1); }
  int64_t groups_across(int64_t n) const { return ceil_div(n, columns * threads() / lanes); }
};

Launch& add_operands(Launch& launch, const MatmulArgs& args, const Teams& teams, Vectors reads) {
  const RowNorm norm = args.norm != nullptr ? *args.norm : RowNorm();
  return add_epilogue(launch, args, teams.columns >= 4 ? quads : Vectors(), args.gated)
      .input("a", args.a, reads)
      .weights("b", view::transpose(args.b), reads)
      .input("norm_gain", norm.gain, reads)
      .input("norm_bias", norm.bias, reads)
      .define("NORM", args.norm != nullptr)
      .define("CENTRED", norm.centred)
      .define("THREADS", teams.threads())
      .define("LANES", teams.lanes)
      .integer("k", args.a.size(2))
      .real("epsilon", norm.epsilon)
      .divisible()
      .sizes({args.out.size(1), args.b.size(2), args.a.size(2)});
}

void plain_matvec(Context& context, const MatmulArgs& args) {
  const int64_t k = args.a.size(2);
  const int64_t n = args.b.size(2);
  const int64_t lanes = power_of_two(ceil_div(k, 32), 8, 256);
  const int64_t chunks = ceil_div(k, 8 * lanes);
  // Several columns share the work on a, where that leaves enough teams and registers.
  const Teams teams = {lanes, args.gated || (n >= 8192 && chunks <= 4) ? 4 : n >= 2048 ? 2 : 1};

  Launch launch(context, "matvec");
  add_operands(launch, args, teams, octets)
      .define("CHUNKS", chunks)
      .define("COLUMNS", teams.columns)
      .define("EXACT", k == 8 * lanes * chunks)
      .integer("column_groups", teams.groups_across(n))
      .run(args.out.size(0) * args.out.size(1) * teams.groups_across(n));
}

/// A thread for each run of 32 values, or for every few. With shuffles, a wide team is any number
/// of whole subgroups.
int64_t lanes_for_runs(const Context& context, int64_t runs) {
  const int64_t shuffle_width = context.capabilities.shuffle_width();
  if (runs <= 128 || shuffle_width == 1) return power_of_two(runs, 8, 256);
  const int64_t passes = ceil_div(runs, most_threads(context) / 2);
  return round_up(ceil_div(runs, passes), std::max<int64_t>(shuffle_width, 32));
}

void quantized_matvec(Context& context, const MatmulArgs& args) {
  constexpr int64_t max_rounds = 8;
  // WebGPU does not tell if packed dot products are native, but GPUs with matrix units have them.
  const bool integers = context.capabilities.fragment_side() != 0;
  const int64_t threads_to_fill_gpu = groups_to_fill_gpu * (integers ? 896 : 512);
  const int64_t n = args.b.size(2);
  const int64_t lanes = lanes_for_runs(context, args.a.size(2) / 32);
  // More rounds share the work on a, but leave fewer threads.
  const int64_t rounds =
      power_of_two(ceil_div(n / 4 * lanes, threads_to_fill_gpu), integers ? 1 : 2, max_rounds);
  const Teams teams = {lanes, 4 * rounds};

  Launch launch(context, "matvec_blocks");
  add_operands(launch, args, teams, quads)
      .define("MAX_ROUNDS", max_rounds)
      .define("EXACT", args.a.size(2) % (32 * lanes) == 0)
      .define("INTEGERS", integers)
      .integer("rounds", rounds)
      .run(args.out.size(1) * teams.groups_across(n));
}

int64_t most_rows(const Context& context, DType weights) {
  if (!is_quantized(weights)) return 4;
  // Each row dequantises b again, which matrix units do once for 16 rows.
  return context.capabilities.fragment_side() != 0 ? 2 : 8;
}

}  // namespace

bool suits_matvec(const Context& context, const MatmulArgs& args) {
  const int64_t k = args.a.size(2);
  return args.a.size(1) <= most_rows(context, args.b.dtype()) &&
         (k <= max_plain_depth || is_quantized(args.b.dtype())) && args.b.stride(1) == 1 &&
         args.a.stride(2) == 1 && 4 * k + 512 <= static_cast<int64_t>(context.binding_bytes());
}

bool matvec_takes_norm(const MatmulArgs& args) {
  return !is_quantized(args.b.dtype()) ||
         !(args.norm->centred || args.norm->bias.defined() || args.pre_activation.defined());
}

void matvec(Context& context, MatmulArgs args) {
  in_pieces(context, all_tensors(args), axes_to_cut(args), [&](const Origin&) {
    (is_quantized(args.b.dtype()) ? quantized_matvec : plain_matvec)(context, args);
  });
}

}  // namespace weft::gpu
