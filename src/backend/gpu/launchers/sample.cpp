// Picks a token from each row of logits.
#include "backend/gpu/launchers/common.h"

namespace weft::gpu {
namespace {

/// Undefined for rows so short that their own workgroup is quicker than another dispatch.
Tensor summarise_logits(Context& context, const SampleArgs& args) {
  constexpr int64_t part = 1024, longest_alone = 8192;
  const int64_t rows = args.logits.size(0), vocabulary = args.logits.size(1);
  if (vocabulary <= longest_alone) return {};
  const int64_t parts = ceil_div(vocabulary, part);
  Tensor summaries = Tensor::empty({rows, parts, 4}, DType::u32, args.logits.device());
  Launch(context, "sample_summaries")
      .input("logits", args.logits, quads)
      .input("settings", args.settings)
      .input("seen", args.seen)
      .output("summaries", summaries, quads)
      .define("THREADS", 256)
      .define("PART", part)
      .integer("vocabulary", vocabulary)
      .integer("parts", parts)
      .run(rows * parts);
  return summaries;
}

}  // namespace

void sample(Context& context, SampleArgs args) {
  const std::vector<Labelled> tensors = {{&args.logits, "bv"},   {&args.seen, "bv"},
                                         {&args.settings, "bs"}, {&args.keys, "bk"},
                                         {&args.tokens, "b"},    {&args.details, "bd"}};
  in_pieces(context, tensors, "b", [&](const Origin&) {
    const Tensor summaries = summarise_logits(context, args);
    Launch(context, "sample")
        .input("logits", args.logits, quads)
        .input("summaries", summaries, quads)
        .input("settings", args.settings)
        .output("keys", args.keys)
        .output("seen", args.seen)
        .output("tokens", args.tokens)
        .output("details", args.details)
        .define("THREADS", args.logits.size(1) > 4096 ? most_threads(context) : 256)
        .integer("vocabulary", args.logits.size(1))
        .integer("parts", summaries.defined() ? summaries.size(1) : 0)
        .run(args.logits.size(0));
  });
}

}  // namespace weft::gpu
