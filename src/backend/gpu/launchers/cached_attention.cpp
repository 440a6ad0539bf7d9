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

/// How many query heads of one key head may share a workgroup, and so read their keys once.
int64_t most_heads_together(const Context& context, int64_t teams, int64_t groups_if_apart) {
  const bool fit = context.capabilities.limits().workgroup_bytes >= 32768 &&
                   context.capabilities.shuffle_width() > 1;
  return fit && groups_if_apart > 2 * groups_to_fill_gpu ? std::min<int64_t>(teams, 4) : 1;
}

void combine_splits(Context& context, const Tensor& partials, const Tensor& out) {
  constexpr int64_t threads = 128, lanes = 16;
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
  constexpr int64_t threads = 256, keys_a_team = 16;
  const int64_t sequences = args.q.size(0);
  const int64_t heads = args.q.size(2);
  const int64_t depth = args.q.size(3);
  const int64_t key_heads = args.k.size(2);
  const int64_t group_size = heads / key_heads;
  const int64_t lanes = power_of_two(ceil_div(depth, 4), 16, threads);
  const int64_t teams = threads / lanes;
  const int64_t splits = ceil_div(args.max_length, keys_a_team * teams);
  const int64_t bundles =
      ceil_div(group_size, most_heads_together(context, teams, sequences * heads * splits));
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
      .define("THREADS", threads)
      .define("LANES", lanes)
      .define("HEADS", ceil_div(group_size, bundles))
      .define("KEY_HEADS", key_heads)
      .define("GROUP_SIZE", group_size)
      .define("EARLY", 1)
      .integer("splits", splits)
      .real("scale", args.scale)
      .traffic(attended_bytes(args))
      .sizes({sequences, args.max_length})
      .run(sequences * key_heads * bundles * splits);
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
