// Attention with a paged KV cache: split-KV for one new token, flash attention for more.
#include "backend/gpu/launchers/attention.h"
#include "backend/gpu/launchers/common.h"
#include "core/unfused.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

constexpr int64_t max_decode_depth = 1024;

void write_cache(Context& context, const CachedAttentionArgs& args) {
  const Shape& shape = args.k.shape();
  const int64_t items = shape[0] * shape[1] * shape[2] * ceil_div(shape[3], 8);
  Launch launch(context, "cache_write");
  add_pages(launch, args)
      .input("k", args.k, octets)
      .input("v", args.v, octets)
      .output("keys", args.keys, octets)
      .output("values", args.values, octets)
      .integer("items", items)
      .integer("tokens", shape[1])
      .integer("heads", shape[2])
      .integer("depth", shape[3])
      .traffic(4 * bytes_in(args.k))
      .run(ceil_div(items, 256));
}

/// How attention_decode.wgsl shares out its work.
struct DecodePlan {
  int64_t lanes;    // of a team
  int64_t threads;  // of a workgroup
  int64_t bundles;  // workgroups for the query heads of one key head

  int64_t teams() const { return threads / lanes; }
  int64_t splits(int64_t length) const { return ceil_div(length, 16 * teams()); }
};

DecodePlan plan_decode(const Context& context, const CachedAttentionArgs& args) {
  constexpr int64_t most_together = 4;
  const int64_t group_size = args.q.size(2) / args.k.size(2);
  DecodePlan plan = {power_of_two(ceil_div(args.q.size(3), 4), 16, 256), 256, group_size};
  // Heads that share a workgroup read their keys once, which pays if workgroups are plenty.
  const int64_t groups = args.q.size(0) * args.q.size(2) * plan.splits(args.max_length);
  if (group_size == 1 || groups <= 2 * groups_to_fill_gpu ||
      context.capabilities.limits().workgroup_bytes < 32768) {
    return plan;
  }
  plan.threads = std::clamp<int64_t>(most_together * plan.lanes, 128, 256);
  plan.bundles = ceil_div(group_size, std::min(plan.teams(), most_together));
  return plan;
}

void combine_splits(Context& context, const Tensor& partials, const Tensor& out) {
  constexpr int64_t threads = 128, lanes = 8;
  const int64_t items = out.size(0) * out.size(2) * ceil_div(out.size(3), 4);
  Launch(context, "attention_combine")
      .input("partials", partials, quads)
      .output("out", out, quads)
      .define("THREADS", threads)
      .define("LANES", lanes)
      .integer("items", items)
      .integer("heads", out.size(2))
      .integer("depth", out.size(3))
      .integer("splits", partials.size(2))
      .run(ceil_div(items, threads / lanes));
}

void decode(Context& context, const CachedAttentionArgs& args) {
  const int64_t sequences = args.q.size(0);
  const int64_t heads = args.q.size(2);
  const int64_t depth = args.q.size(3);
  const int64_t key_heads = args.k.size(2);
  const DecodePlan plan = plan_decode(context, args);
  const int64_t splits = plan.splits(args.max_length);
  Tensor partials;
  if (splits > 1) {
    partials = Tensor::empty({sequences, heads, splits, round_up(depth, 4) + 4}, DType::f32,
                             args.q.device());
  }

  Launch launch(context, "attention_decode");
  add_rotation(add_pages(launch, args), args.rotation)
      .input("q", args.q, quads)
      .input("k", args.k, quads)
      .input("v", args.v, quads)
      .output("keys", args.keys, octets)
      .output("values", args.values, quads)
      .output("partials", partials, quads)
      .output("out", splits > 1 ? Tensor() : args.out, quads)
      .define("D", depth)
      .define("THREADS", plan.threads)
      .define("LANES", plan.lanes)
      .define("HEADS", ceil_div(heads / key_heads, plan.bundles))
      .define("KEY_HEADS", key_heads)
      .define("GROUP_SIZE", heads / key_heads)
      .integer("splits", splits)
      .real("scale", args.scale)
      .traffic(attended_bytes(args))
      .sizes({sequences, args.max_length})
      .run(sequences * key_heads * plan.bundles * splits);
  if (splits > 1) combine_splits(context, partials, args.out);
}

bool suits_decode(const CachedAttentionArgs& args) {
  return args.q.size(1) == 1 && args.q.size(3) <= max_decode_depth;
}

/// Whether the cache is empty, and will hold k and v as they are.
bool is_first_step(const CachedAttentionArgs& args) {
  return args.max_length == args.q.size(1) && args.k.dtype() == args.keys.dtype() &&
         args.v.dtype() == args.values.dtype();
}

/// The decoding kernel turns whole heads, half against half, and needs a ninth binding for it.
bool decode_rotates(const Context& context, const CachedAttentionArgs& args) {
  const int64_t pairs = args.rotation.turns.size(0);
  return suits_decode(args) && !args.rotation.interleaved && 2 * pairs == args.q.size(3) &&
         pairs % 8 == 0 && context.capabilities.limits().storage_bindings > 8;
}

}  // namespace

void cached_attention(Context& context, CachedAttentionArgs args) {
  if (args.rotation.turns.defined() && !decode_rotates(context, args)) args = rotated_first(args);
  // Query heads get an axis for their key head, so that a cut keeps the two together.
  const int64_t key_heads = args.k.size(2);
  const Shape grouped = {args.q.size(0), args.q.size(1), key_heads, args.q.size(2) / key_heads,
                         args.q.size(3)};
  Tensor q = view::reshape(args.q, grouped);
  Tensor out = view::reshape(args.out, grouped);
  const std::vector<Labelled> tensors = {
      {&q, "btghd"},       {&out, "btghd"},       {&args.k, "btgd"},        {&args.v, "btgd"},
      {&args.keys, "gsd"}, {&args.values, "gsd"}, {&args.page_table, "bp"}, {&args.lengths, "b"}};
  in_pieces(context, tensors, "bg", [&](const Origin&) {
    const Shape shape = {q.size(0), q.size(1), q.size(2) * q.size(3), q.size(4)};
    args.q = view::reshape(q, shape);
    args.out = view::reshape(out, shape);
    if (suits_decode(args)) return decode(context, args);
    if (is_first_step(args)) return attend_and_fill_cache(context, args);
    write_cache(context, args);
    attend_over_cache(context, args);
  });
}

}  // namespace weft::gpu
