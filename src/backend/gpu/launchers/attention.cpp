// Flash attention, forward and backward, in registers or on matrix units.
#include "backend/gpu/launchers/attention.h"

#include "backend/gpu/launchers/attention_tiling.h"
#include "backend/gpu/launchers/tuned.h"
#include "core/fail.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

using Pass = AttentionPass;

double flops_of(const AttentionArgs& args, int64_t keys, int products) {
  return (args.causal ? 1.0 : 2.0) * products * static_cast<double>(args.q.numel()) *
         static_cast<double>(keys);
}

/// One kernel over tiles of queries or keys, with what kernels/include/attention_rules.wgsl needs.
class AttentionLaunch : public Launch {
 public:
  AttentionLaunch(Context& context, const AttentionArgs& args, Pass pass,
                  const AttentionTiling& tiling)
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
        .define("LANES", tiling.lanes)
        .define("CAUSAL", args.causal)
        .define("BY_KEYS", pass == Pass::by_keys)
        .integer("queries", args.q.size(1))
        .integer("heads", args.q.size(2))
        .integer("group_size", args.q.size(2) / args.k.size(2))
        .real("scale", args.scale);
  }

  /// The width to read and write rows with.
  Vectors vectors() const { return tiling_.warps != 0 ? octets : quads; }

  Launch& without_cache() {
    return input("page_table", {}).input("lengths", {}).output("cached_keys", {});
  }

  Launch& forward_into(const Tensor& out) {
    return input("d_out", {})
        .output("out", out, vectors())
        .output("log_sum_exp", args_.log_sum_exp);
  }

  void run_over(int64_t keys, int64_t first_sequence, int groups_a_tile = 1) {
    const bool by_keys = pass_ == Pass::by_keys;
    const int64_t tiles = ceil_div(by_keys ? keys : args_.q.size(1), tiling_.rows);
    integer("keys", keys)
        .integer("first_sequence", first_sequence)
        .divisible()
        .flops(flops_of(args_, keys, 2 + static_cast<int>(pass_)))
        .sizes({args_.q.size(0), args_.q.size(1), keys, static_cast<int>(pass_)})
        .run(args_.q.size(0) * (by_keys ? args_.k : args_.q).size(2) * tiles * groups_a_tile);
  }

 private:
  static const char* kernel_name(Pass pass, const AttentionTiling& tiling) {
    if (pass == Pass::forward) return tiling.warps != 0 ? "attention_matrix" : "attention";
    return tiling.warps != 0 ? "attention_backward_matrix" : "attention_backward";
  }

  const AttentionArgs& args_;
  Pass pass_;
  AttentionTiling tiling_;
};

/// Calls finish(launch, out) with a launch of the tuned or shipped tiling.
template <class Finish>
void launch_tuned(Context& context, const AttentionArgs& args, Pass pass, const Tensor& out,
                  const Finish& finish) {
  const auto run = [&](const AttentionTiling& tiling, const Tensor& to) {
    AttentionLaunch launch(context, args, pass, tiling);
    finish(launch, to);
  };
  const auto name = [&] {
    constexpr const char* passes[] = {"forward", "by queries", "by keys"};
    return message("attention {} {}: {} x {} queries, {} heads of {}",
                   passes[static_cast<int>(pass)], args.k.dtype(), size_class(args.q.size(0)),
                   size_class(args.q.size(1)), args.q.size(2), args.q.size(3));
  };
  const auto list = [&] { return attention_tilings(context.capabilities, args, pass); };
  run(tuned(context, choose_attention_tiling(context.capabilities, args, pass), out, name, list,
            run),
      out);
}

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
    const bool by_keys = pass == Pass::by_keys;
    const auto finish = [&](AttentionLaunch& launch, const Tensor& out) {
      const Vectors vectors = launch.vectors();
      launch.without_cache()
          .input("d_out", args.d_out, vectors)
          .input("statistics", statistics)
          .output(by_keys ? "d_k" : "d_q", out, vectors);
      if (by_keys) launch.output("d_v", d_v, vectors);
      launch.run_over(forward.k.size(1), first_sequence);
    };
    launch_tuned(context, forward, pass, by_keys ? d_k : args.d_q, finish);
  }
  view::copy(d_k, args.d_k);
  view::copy(d_v, args.d_v);
}

}  // namespace

void attention(Context& context, AttentionArgs args) {
  const auto run = [&](const Origin& origin) {
    const auto finish = [&](AttentionLaunch& launch, const Tensor& out) {
      launch.without_cache();
      launch.forward_into(out);
      launch.run_over(args.k.size(1), origin['b']);
    };
    launch_tuned(context, args, Pass::forward, args.out, finish);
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
  const auto finish = [&](AttentionLaunch& launch, const Tensor& out) {
    add_pages(launch.forward_into(out), args)
        .output("cached_keys", {})
        .traffic(attended_bytes(args));
    launch.run_over(args.max_length, 0);
  };
  launch_tuned(context, over_slots, Pass::forward, args.out, finish);
}

void attend_and_fill_cache(Context& context, CachedAttentionArgs args) {
  args.lengths = {};
  const AttentionArgs alone = {
      .q = args.q, .k = args.k, .v = args.v, .causal = true, .scale = args.scale};
  const auto finish = [&](AttentionLaunch& launch, const Tensor& out) {
    add_pages(launch.forward_into(out), args)
        .output("cached_keys", args.keys, octets)
        .output("cached_values", args.values, octets)
        .traffic(attended_bytes(args) + 2 * bytes_in(args.k));
    launch.run_over(args.max_length, 0, 2);
  };
  launch_tuned(context, alone, Pass::forward, args.out, finish);
}

}  // namespace weft::gpu
