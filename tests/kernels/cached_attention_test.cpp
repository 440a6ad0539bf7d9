#include "kernels/attention_reference.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

struct CacheCase {
  std::vector<int64_t> lengths;
  int64_t queries = 1, heads = 2, key_heads = 2, width = 64, page_size = 64;
  DType cache = f32, dtype = f32;
  Layout layout = dense;
};

class CachedAttention : public KernelTest {
 protected:
  void check(const CacheCase& c) {
    SCOPED_TRACE(message("first length {} T {} H {}/{} D {} page {} cache {} {}", c.lengths[0],
                         c.queries, c.heads, c.key_heads, c.width, c.page_size, c.cache, c.dtype));
    const int64_t batch = std::ssize(c.lengths);
    const int64_t longest = *std::max_element(c.lengths.begin(), c.lengths.end()) + c.queries;
    const int64_t pages = longest / c.page_size + 2;
    Values table(batch * pages);
    for (size_t i = 0; i < table.size(); ++i) table[i] = (i * 101 + 1) % table.size();  // shuffled
    const Shape cache = {c.key_heads, batch * pages * c.page_size, c.width};
    const Shape added = {batch, c.queries, c.key_heads, c.width};
    const Shape q = {batch, c.queries, c.heads, c.width};

    // The whole of each sequence, and the cache before and after. Unused slots hold NaN.
    struct Side {
      Tensor added;
      std::vector<Tensor> sequences;
      Values before, after;
    };
    const auto make_side = [&] {
      Side side{.before = Values(cache.numel(), not_a_number)};
      side.after = side.before;
      Values fresh;
      for (int64_t b = 0; b < batch; ++b) {
        side.sequences.push_back(
            input({1, c.lengths[b] + c.queries, c.key_heads, c.width}, c.cache));
        const Values all = values_of(side.sequences.back());
        for (int64_t i = 0; i < std::ssize(all); ++i) {
          const int64_t position = i / c.width / c.key_heads;
          const auto page = static_cast<int64_t>(table[b * pages + position / c.page_size]);
          const int64_t slot = page * c.page_size + position % c.page_size;
          const int64_t at = (i / c.width % c.key_heads * cache[1] + slot) * c.width + i % c.width;
          side.after[at] = all[i];
          if (position < c.lengths[b]) side.before[at] = all[i];
          if (position >= c.lengths[b]) fresh.push_back(all[i]);
        }
      }
      side.added = tensor(fresh, added, c.dtype, c.layout);
      return side;
    };
    const Side k = make_side();
    const Side v = make_side();

    const Values lengths(c.lengths.begin(), c.lengths.end());
    const CachedAttentionArgs args{
        .q = input(q, c.dtype, c.layout),
        .k = k.added,
        .v = v.added,
        .keys = tensor(k.before, cache, c.cache),
        .values = tensor(v.before, cache, c.cache),
        .page_table = ints(table, {batch, pages}),
        .lengths = ints(lengths, {batch}),
        .page_size = c.page_size,
        .max_length = longest == c.queries ? longest : pages * c.page_size,
        .scale = 1 / std::sqrt(c.width),
        .out = output(q, c.dtype)};
    Values expected;
    for (int64_t b = 0; b < batch; ++b) {
      const Reference one({.q = view::narrow(args.q, 0, b, 1),
                           .k = k.sequences[b],
                           .v = v.sequences[b],
                           .causal = true,
                           .scale = args.scale});
      expected.insert(expected.end(), one.out.begin(), one.out.end());
    }
    backend().cached_attention(args);
    EXPECT_TRUE(matches(args.out, expected, tolerance_for(c.cache)));
    EXPECT_TRUE(matches(args.keys, k.after, 0));
    EXPECT_TRUE(matches(args.values, v.after, 0));
    EXPECT_TRUE(matches(args.lengths, lengths, 0));
  }
};
WEFT_ON_EVERY_DEVICE(CachedAttention);

TEST_P(CachedAttention, OneTokenAtAnyLength) {
  for (const int64_t length : {0, 1, 63, 64, 255, 256, 701}) {
    for (const DType cache : {f32, f16}) check({.lengths = {length}, .cache = cache});
  }
}

TEST_P(CachedAttention, HeadWidths) {
  for (const int64_t width : {8, 20, 64, 128}) {
    for (const int64_t queries : {1, 35}) {
      for (const DType cache : {f32, f16}) {
        check(
            {.lengths = {97}, .queries = queries, .key_heads = 1, .width = width, .cache = cache});
      }
    }
  }
}

TEST_P(CachedAttention, PrefillAcrossPages) {
  check({.lengths = {0}, .queries = 300, .width = 8});
  check({.lengths = {0}, .queries = 130, .heads = 1, .key_heads = 1, .cache = f16});
  check({.lengths = {0, 0}, .queries = 70, .heads = 4, .cache = f16, .dtype = f16});
  check({.lengths = {120}, .queries = 70, .width = 8, .page_size = 128});
}

TEST_P(CachedAttention, BatchesOfUnequalLengthsWithGroupedHeads) {
  for (const int64_t queries : {1, 3, 17}) {
    check({.lengths = {62, 0, 300}, .queries = queries, .heads = 6, .width = 8});
    check({.lengths = {5, 127}, .queries = queries, .heads = 4, .cache = f16});
  }
}

TEST_P(CachedAttention, OneTokenForManyGroupedHeads) {
  check({.lengths = {300, 0, 62, 255, 256, 257, 1, 2, 3, 4}, .heads = 14, .cache = f16});
}

// Enough workgroups for heads to share them: four at a time, three, and two when they are wide.
TEST_P(CachedAttention, OneTokenForHeadsThatShareKeys) {
  check({.lengths = {129, 0, 64, 500, 5, 1, 2}, .heads = 8, .width = 128, .cache = f16});
  check({.lengths = {700, 63, 128, 9, 10, 11, 12}, .heads = 6, .width = 90});
  check({.lengths = {40, 300, 31, 32}, .heads = 6, .width = 512, .cache = f16});
}

TEST_P(CachedAttention, OneTokenOverManyRunsOfKeys) {
  check({.lengths = {1100}, .heads = 1, .key_heads = 1, .width = 1024, .cache = f16});
}

TEST_P(CachedAttention, AnyDtypeAndView) {
  for (const DType dtype : float_dtypes()) {
    for (const int64_t queries : {1, 9}) {
      for (const Layout layout : {padded, aligned}) {
        check({.lengths = {60, 3},
               .queries = queries,
               .width = matrix_width(device()),
               .cache = dtype,
               .dtype = dtype,
               .layout = layout});
      }
    }
  }
}

TEST_P(CachedAttention, PagesOutsideTheCacheAreClamped) {
  for (const double page : {-3.0, 1e6}) {
    const Shape token = {1, 1, 1, 8};
    const CachedAttentionArgs args{.q = input(token),
                                   .k = input(token),
                                   .v = input(token),
                                   .keys = output({1, 64, 8}),
                                   .values = output({1, 64, 8}),
                                   .page_table = ints({page}, {1, 1}),
                                   .lengths = ints({0}, {1}),
                                   .page_size = 64,
                                   .max_length = 64,
                                   .out = output(token)};
    backend().cached_attention(args);
    EXPECT_TRUE(matches(args.out, values_of(args.v), 1e-6));
  }
}

}  // namespace
}  // namespace weft::test
