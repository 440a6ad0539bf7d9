// Flash attention, forward and backward, in registers or on matrix units.
#include "backend/gpu/launchers/attention.h"

#include "backend/gpu/launchers/common.h"
#include "core/fail.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

enum class Pass { forward, by_queries, by_keys };

/// A workgroup keeps `rows` rows, and streams past them in blocks.
struct Tiling {
  int64_t rows, block;
  bool stages_rows = false;  ///< in workgroup memory; for the register kernels
  int64_t warps = 0;         ///< 0 for the register kernels
};

int64_t register_kernel_bytes(const Tiling& tiling, Pass pass, int64_t depth) {
  const int64_t kept = tiling.stages_rows ? (pass == Pass::forward ? 1 : 2) * tiling.rows : 0;
  const int64_t weights = (pass == Pass::by_keys ? 2 : 1) * tiling.block * (tiling.rows / 4 + 1);
  const int64_t reductions = pass == Pass::forward ? tiling.rows * tiling.block / 8 : 0;
  return 16 * ((kept + 2 * tiling.block) * (ceil_div(depth, 4) | 1) + weights + reductions);
}

int64_t matrix_kernel_bytes(const Tiling& tiling, Pass pass, int64_t depth) {
  const int64_t pairs = tiling.rows * tiling.block;
  const int64_t longer = std::max(tiling.rows, tiling.block);
  return 4 * tiling.block * (depth + 8) +
         (pass == Pass::forward ? 1 : 2) * (4 * pairs + 16 * longer) +
         (pass == Pass::by_keys ? 2 : 1) * (2 * pairs + 16 * longer) + 2048;
}

Tiling choose_tiling(const Capabilities& capabilities, const AttentionArgs& args, Pass pass) {
  const int64_t depth = args.q.size(3);
  const int64_t budget = capabilities.limits().workgroup_bytes;
  const int64_t fragment = capabilities.fragment_side();
  const int64_t subgroup = capabilities.adapter.subgroup_max;
  const bool is_f16 = args.k.dtype() == DType::f16 && args.v.dtype() == DType::f16;
  if (is_f16 && fragment != 0 && depth % fragment == 0 && depth <= 128 && subgroup >= fragment) {
    // Fragments of 8 are a software adapter's, where each one in the source is slow to compile.
    // Short blocks let several workgroups share a multiprocessor, if there are that many.
    const int64_t groups = args.q.size(0) * args.q.size(2) * ceil_div(args.q.size(1), 64);
    const int64_t preferred = groups > 2 * groups_to_fill_gpu ? 16 : 32;
    for (const int64_t block : {fragment == 8 ? 8 : preferred, int64_t{32}}) {
      const Tiling tiling = {4 * fragment, block, false, 4};
      if (matrix_kernel_bytes(tiling, pass, depth) <= budget && block * fragment >= 8 * subgroup)
        return tiling;
    }
  }
  constexpr Tiling register_tilings[] = {{64, 32, true}, {32, 32, true}, {64, 32}, {64, 16},
                                         {32, 16},       {32, 8},        {32, 4}};
  for (const Tiling& tiling : register_tilings) {
    if (register_kernel_bytes(tiling, pass, depth) <= budget) return tiling;
  }
  fail<UnsupportedError>("attention", "heads of {} are too wide for {}", depth,
                         args.q.device().info().id);
}

double flops_of(const AttentionArgs& args, int64_t keys, int products) {
  return (args.causal ? 1.0 : 2.0) * products * static_cast<double>(args.q.numel()) *
         static_cast<double>(keys);
}

/// One kernel over tiles of queries or keys, with what kernels/include/attention_rules.wgsl needs.
class AttentionLaunch : public Launch {
 public:
  AttentionLaunch(Context& context, const AttentionArgs& args, Pass pass)
      : AttentionLaunch(context, args, pass, choose_tiling(context.capabilities, args, pass)) {}

  /// The width to read and write rows with.
  Vectors vectors() const { return tiling_.warps != 0 ? octets : quads; }

  void run_over(int64_t keys, int64_t first_sequence) {
    const bool by_keys = pass_ == Pass::by_keys;
    const int64_t tiles = ceil_div(by_keys ? keys : args_.q.size(1), tiling_.rows);
    integer("keys", keys)
        .integer("first_sequence", first_sequence)
        .divisible()
        .flops(flops_of(args_, keys, 2 + static_cast<int>(pass_)))
        .sizes({args_.q.size(0), args_.q.size(1), keys, static_cast<int>(pass_)})
        .run(args_.q.size(0) * (by_keys ? args_.k : args_.q).size(2) * tiles);
  }

 private:
  AttentionLaunch(Context& context, const AttentionArgs& args, Pass pass, const Tiling& tiling)
      : Launch(context, kernel_name(pass, tiling)), args_(args), pass_(pass), tiling_(tiling) {
    if (tiling.warps != 0) with_matrices().define("WARPS", tiling.warps);
    add_dropout(*this, args.dropout)
        .input("q", args.q, vectors())
        .input("k", args.k, vectors())
        .input("v", args.v, vectors())
        .input("key_mask", args.key_mask, quads)
        .define("D", args.q.size(3))
        .define("ROWS", tiling.rows)
        .define("BLOCK", tiling.block)
        .define("STAGE_RESIDENT", tiling.stages_rows)
        .define("CAUSAL", args.causal)
        .define("BY_KEYS", pass == Pass::by_keys)
        .integer("queries", args.q.size(1))
        .integer("heads", args.q.size(2))
        .integer("group_size", args.q.size(2) / args.k.size(2))
        .real("scale", args.scale);
  }

  static const char* kernel_name(Pass pass, const Tiling& tiling) {
    if (pass == Pass::forward) return tiling.warps != 0 ? "attention_matrix" : "attention";
    return tiling.warps != 0 ? "attention_backward_matrix" : "attention_backward";
  }

  const AttentionArgs& args_;
  Pass pass_;
  Tiling tiling_;
};

std::vector<Labelled> forward_tensors(AttentionArgs& args) {
  return {{&args.q, "bthd"},      {&args.k, "bsgd"},   {&args.v, "bsgd"},
          {&args.key_mask, "bs"}, {&args.out, "bthd"}, {&args.log_sum_exp, "bht"}};
}

Tensor query_statistics(Context& context, const AttentionBackwardArgs& args) {
  const Shape& shape = args.forward.q.shape();
  Tensor statistics =
      Tensor::empty({shape[0], shape[2], shape[1], 2}, DType::f32, args.d_out.device());
  Launch launch(context, "attention_statistics");
  launch.input("out", args.forward.out, octets)
      .input("d_out", args.d_out, octets)
      .input("log_sum_exp", args.forward.log_sum_exp)
      .output("statistics", statistics)
      .integer("queries", shape[1])
      .integer("heads", shape[2]);
  run_by_rows(context, launch, shape[0] * shape[1] * shape[2], shape[3]);
  return statistics;
}

void launch_backward(Context& context, const AttentionBackwardArgs& args, int64_t first_sequence) {
  const AttentionArgs& forward = args.forward;
  const Tensor statistics = query_statistics(context, args);

  // Separate d_k and d_v would be one binding too many for WebGPU's baseline.
  const bool crowded = forward.key_mask.defined() && forward.dropout.key.defined() &&
                       context.capabilities.limits().storage_bindings < 9;
  Tensor d_k = args.d_k;
  Tensor d_v = args.d_v;
  if (crowded) {
    Shape shape = d_k.shape();
    shape.insert(0, 2);
    const Tensor both = Tensor::empty(shape, DType::f32, d_k.device());
    d_k = view::select(both, 0, 0);
    d_v = view::select(both, 0, 1);
  }

  for (const Pass pass : {Pass::by_queries, Pass::by_keys}) {
    AttentionLaunch launch(context, forward, pass);
    const Vectors vectors = launch.vectors();
    launch.input("page_table", {})
        .input("d_out", args.d_out, vectors)
        .input("statistics", statistics);
    if (pass == Pass::by_keys) {
      launch.output("d_k", d_k, vectors).output("d_v", d_v, vectors);
    } else {
      launch.output("d_q", args.d_q, vectors);
    }
    launch.run_over(forward.k.size(1), first_sequence);
  }
  view::copy(d_k, args.d_k);
  view::copy(d_v, args.d_v);
}

}  // namespace

void attention(Context& context, AttentionArgs args) {
  const auto run = [&](const Origin& origin) {
    AttentionLaunch launch(context, args, Pass::forward);
    launch.input("page_table", {})
        .input("d_out", {})
        .output("out", args.out, launch.vectors())
        .output("log_sum_exp", args.log_sum_exp);
    launch.run_over(args.k.size(1), origin['b']);
  };
  in_pieces(context, forward_tensors(args), "b", run, flops_of(args, args.k.size(1), 2));
}

void attention_backward(Context& context, AttentionBackwardArgs args) {
  std::vector<Labelled> tensors = forward_tensors(args.forward);
  tensors.insert(
      tensors.end(),
      {{&args.d_out, "bthd"}, {&args.d_q, "bthd"}, {&args.d_k, "bsgd"}, {&args.d_v, "bsgd"}});
  in_pieces(
      context, tensors, "b",
      [&](const Origin& origin) { launch_backward(context, args, origin['b']); },
      flops_of(args.forward, args.forward.k.size(1), 4));
}

void attend_over_cache(Context& context, const CachedAttentionArgs& args) {
  const auto as_one_sequence = [](const Tensor& cache) {
    return view::unsqueeze(view::transpose(cache, 0, 1), 0);
  };
  const AttentionArgs over_slots = {.q = args.q,
                                    .k = as_one_sequence(args.keys),
                                    .v = as_one_sequence(args.values),
                                    .causal = true,
                                    .scale = args.scale};
  AttentionLaunch launch(context, over_slots, Pass::forward);
  add_pages(launch, args)
      .input("d_out", {})
      .output("out", args.out, launch.vectors())
      .output("log_sum_exp", {});
  launch.run_over(args.max_length, 0);
}

}  // namespace weft::gpu
