// Matrix products: mat-vec for a few rows, else tiles in registers or on matrix units.
#include "backend/gpu/launchers/gemm_tiling.h"
#include "backend/gpu/launchers/product.h"
#include "backend/gpu/launchers/tuned.h"
#include "core/fail.h"
#include "core/unfused.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

double flops_of(const MatmulArgs& args) {
  return 2.0 * static_cast<double>(args.a.numel()) * static_cast<double>(args.b.size(2));
}

/// The length of each workgroup's run of K.
int64_t split_size(int64_t k, const GemmTiling& tiling) {
  return round_up(ceil_div(k, tiling.splits), tiling.k);
}

/// With several splits, args.out has a batch for each split and batch of the operands.
void launch_tiles(Context& context, const MatmulArgs& args, const GemmTiling& tiling,
                  bool pairs_columns) {
  const Tensor b = view::transpose(args.b);
  const int64_t m = args.a.size(1);
  const int64_t n = b.size(1);
  const int64_t k = b.size(2);
  const bool a_along_k = args.a.stride(2) == 1 || args.a.stride(1) != 1;
  const bool b_along_k = b.stride(2) == 1 || b.stride(1) != 1;
  const int width = tiling.uses_matrices() ? 8 : 4;

  Launch launch(context, tiling.uses_matrices() ? "gemm_matrix" : "gemm");
  if (tiling.uses_matrices()) {
    launch.with_matrices()
        .define("WARPS_M", tiling.warps_m)
        .define("WARPS_N", tiling.warps_n)
        .define("PIECE", tiling.piece);
  } else {
    launch.define("THREADS", tiling.threads);
  }
  add_epilogue(launch, args, quads, pairs_columns)
      .input("a", args.a, {width, a_along_k ? 2 : 1})
      .weights("b", b, {width, b_along_k ? 2 : 1})
      .define("TILE_M", tiling.m)
      .define("TILE_N", tiling.n)
      .define("TILE_K", tiling.k)
      .define("A_ALONG_K", a_along_k)
      .define("B_ALONG_K", b_along_k)
      .define("EXACT_M", a_along_k || m % tiling.m == 0)
      .define("EXACT_N", b_along_k || n % tiling.n == 0)
      .define("EXACT_K", k % tiling.k == 0)
      .integer("k", k)
      .integer("batches", b.size(0))
      .integer("split_size", split_size(k, tiling))
      .divisible()
      .flops(2.0 * static_cast<double>(b.numel()) * static_cast<double>(m))
      .sizes({b.size(0) * m, n, k})
      .run(args.out.size(0) * ceil_div(m, tiling.m) * ceil_div(n, tiling.n));
}

/// Cuts K, among workgroups and among bindings, and adds the partial products up in order.
void gemm_by_splits(Context& context, MatmulArgs args, const GemmTiling& tiling) {
  const std::vector<Labelled> operands = {{&args.a, "gmk"}, {&args.b, "gkn"}};
  const auto own_splits = [&] {
    return ceil_div(args.a.size(2), split_size(args.a.size(2), tiling));
  };
  int64_t splits = 0;
  in_pieces(context, operands, "k", [&](const Origin&) { splits += own_splits(); });

  const int64_t batches = args.out.size(0);
  const int64_t m = args.out.size(1);
  const int64_t n = args.b.size(2);
  const Shape padded = {splits * batches, m, round_up(n, 4)};
  if (byte_size(DType::f32, padded.numel()) > context.binding_bytes() && args.out.numel() > 1) {
    if (args.gated) return matmul_then_gate(args);
    // Claiming too much work makes in_pieces halve the longest axis.
    return in_pieces(
        context, all_tensors(args), "gmn",
        [&](const Origin&) { gemm_by_splits(context, args, tiling); },
        1.5 * context.queue.work_budget());
  }
  const Tensor partials =
      view::narrow(Tensor::empty(padded, DType::f32, args.out.device()), 2, 0, n);
  int64_t done = 0;
  in_pieces(context, operands, "k", [&](const Origin&) {
    launch_tiles(
        context,
        {args.a, args.b, view::narrow(partials, 0, done * batches, own_splits() * batches)}, tiling,
        args.gated);
    done += own_splits();
  });

  Launch launch(context, "gemm_finish");
  add_epilogue(launch, args, quads, false)
      .input("partials", view::reshape(partials, {splits, batches, m, n}), quads)
      .integer("batches", batches)
      .integer("splits", splits)
      .sizes({splits, batches * m, n})
      .run(ceil_div(batches * m * ceil_div(n, 4), 256));
}

/// Kernels pair two columns from each half of b, which must all be in one binding.
bool can_fuse_gate(const Context& context, const MatmulArgs& args) {
  return args.out.size(2) % 2 == 0 && args.b.stride(1) == 1 && fits_binding(context, args.b) &&
         fits_binding(context, view::narrow(args.out, 1, 0, 1));
}

/// Runs the product's norm as a kernel of its own.
void apply_norm(Context& context, MatmulArgs& args, DType dtype) {
  const Tensor normalised = Tensor::empty(args.a.shape(), dtype, args.a.device());
  norm(context, {view::select(args.a, 0, 0), *args.norm, view::select(normalised, 0, 0)});
  args.a = normalised;
  args.norm = nullptr;
}

/// Such as "matmul f16 rows by q4_k columns: 1 x 512 x 2048 x 8192".
std::string problem_name(const MatmulArgs& args) {
  // Tokens are the rows of a, except in a weight's gradient, which sums over them.
  const bool by_rows = args.a.stride(2) == 1;
  const int64_t m = args.a.size(1), k = args.a.size(2);
  return message("matmul {} {} by {} {}: {} x {} x {} x {}", args.a.dtype(),
                 by_rows ? "rows" : "columns", args.b.dtype(),
                 args.b.stride(1) == 1 ? "columns" : "rows", size_class(args.b.size(0)),
                 by_rows ? size_class(m) : m, by_rows ? k : size_class(k), args.b.size(2));
}

}  // namespace

void gemm(Context& context, MatmulArgs args, const GemmTiling& tiling) {
  const auto run = [&](const Origin&) {
    if (tiling.splits == 1 && fits_binding(context, args.a) && fits_binding(context, args.b)) {
      launch_tiles(context, args, tiling, args.gated);
    } else {
      gemm_by_splits(context, args, tiling);
    }
  };
  in_pieces(context, all_tensors(args), axes_to_cut(args), run, flops_of(args));
}

void matmul(Context& context, MatmulArgs args) {
  if (args.gated && !can_fuse_gate(context, args)) return matmul_then_gate(args);
  if (suits_matvec(context, args)) {
    if (args.norm != nullptr && !matvec_takes_norm(args)) apply_norm(context, args, DType::f32);
    return matvec(context, std::move(args));
  }
  const GemmTiling shipped = choose_gemm_tiling(context.capabilities, args);
  if (args.norm != nullptr) {
    apply_norm(context, args, shipped.uses_matrices() ? DType::f16 : DType::f32);
  }
  const auto run = [&](const GemmTiling& tiling, const Tensor& out) {
    MatmulArgs own = args;
    own.out = out;
    gemm(context, std::move(own), tiling);
  };
  const auto list = [&] { return gemm_tilings_to_try(context.capabilities, args); };
  const GemmTiling tiling =
      tuned(context, shipped, args.out, [&] { return problem_name(args); }, list, run);
  gemm(context, std::move(args), tiling);
}

}  // namespace weft::gpu
