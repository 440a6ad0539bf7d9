// Attention, with and without a cache. A block of queries holds whole rows of scores, so memory
// grows with the number of keys, not with its square.
#include <optional>
#include <vector>

#include "backend/cpu/attention_head.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/dropout.h"
#include "core/unfused.h"

namespace weft::cpu {
namespace {

// Up to here, reading keys and values as they lie beats packing them.
constexpr int64_t most_streamed_queries = 4;
// Each task packs its own keys and values, so it should have many queries.
constexpr int64_t queries_per_task = 6 * query_block;

// Keys and values that lie evenly spaced: all of a head's, or a page of the cache.
struct KeyRun {
  int64_t first, count;
  Matrix keys, values;
};

struct Head {
  Matrix q, out;
  std::vector<KeyRun> runs;
  Visibility visibility;
  int64_t width;
  double scale;
  Dropout dropout{DropoutMask{}};
  int64_t first_dropout_row = 0;
  Line log_sum_exp;  // optional
};

// The two products with a head's first `count` keys and values.
template <class T>
class KeysAndValues {
 public:
  KeysAndValues(const Head& head, int64_t count) : head_(head) {
    const KeyRun& sample = head.runs.front();
    if (head.visibility.queries <= most_streamed_queries && is_streamable(sample.keys.first_row) &&
        is_streamable(sample.values.first_row)) {
      return;
    }
    transposed_keys_.emplace(head.width, count);
    values_.emplace(count, head.width);
    for_each_run(count, [&](const KeyRun& run, int64_t used) {
      transposed_keys_->pack(run.keys.transposed(), head.width, used, 0, run.first);
      values_->pack(run.values, used, head.width, run.first);
    });
  }

  void score(const Block<T>& q, int64_t rows, int64_t count, const Block<T>& scores) const {
    if (values_) return scores.multiply(q.matrix(), *transposed_keys_, rows, count, head_.width);
    for_each_run(count, [&](const KeyRun& run, int64_t used) {
      primitives<T>().dot_rows({rows, q.row(0), q.stride(), run.keys, used, head_.width,
                                scores.row(0) + run.first, scores.stride()});
    });
  }

  void mix(const Block<T>& weights, int64_t rows, int64_t count, const Block<T>& out) const {
    if (values_) return out.multiply(weights.matrix(), *values_, rows, head_.width, count);
    out.clear(rows);
    for_each_run(count, [&](const KeyRun& run, int64_t used) {
      primitives<T>().add_weighted_rows({rows, weights.row(0) + run.first, weights.stride(),
                                         run.values, used, head_.width, out.row(0), out.stride()});
    });
  }

 private:
  template <class Use>
  void for_each_run(int64_t count, const Use& use) const {
    for (const KeyRun& run : head_.runs) {
      if (run.first < count) use(run, std::min(run.count, count - run.first));
    }
  }

  const Head& head_;
  std::optional<Block<T>> transposed_keys_, values_;
};

template <class T>
void attend(const Head& head, int64_t begin, int64_t end) {
  const Primitives<T>& math = primitives<T>();
  const int64_t most_keys = head.visibility.end(end - 1);
  const int64_t most_rows = std::min(query_block, end - begin);
  const KeysAndValues<T> memory(head, most_keys);
  const Block<T> q(most_rows, head.width);
  const Block<T> scores(most_rows, most_keys);
  const Block<T> mixed(most_rows, head.width);
  const Scratch<T> factors(most_keys);
  T sums[query_block];
  T log_sums[query_block];

  for (int64_t first = begin; first < end; first += query_block) {
    const int64_t rows = std::min(query_block, end - first);
    const int64_t keys = head.visibility.end(first + rows - 1);
    pack_queries(head.q, first, rows, head.width, head.scale, q);
    memory.score(q, rows, keys, scores);
    for (int64_t i = 0; i < rows; ++i) {
      T* const row = scores.row(i);
      const int64_t seen = head.visibility.end(first + i);
      head.visibility.hide_masked(row, seen);
      const Exponentials<T> softmax = math.exponentiate_padded(row, seen, keys);
      sums[i] = softmax.sum;
      if (head.log_sum_exp) log_sums[i] = softmax.log_sum_exp();
      if (head.dropout.active()) {
        head.dropout.draw_factors(head.first_dropout_row + first + i, 0, seen, factors.data());
        math.apply(Formula::multiply, row, factors.data(), row, seen);
      }
    }
    if (head.log_sum_exp) store(log_sums, rows, head.log_sum_exp.from(first));
    memory.mix(scores, rows, keys, mixed);
    for (int64_t i = 0; i < rows; ++i) {
      math.shift_scale(mixed.row(i), 0, 1 / sums[i], mixed.row(i), head.width);
    }
    mixed.unpack(rows, head.width, head.out.from(first, 0));
  }
}

// Attends with describe(batch, head) for every head of `out`.
template <class Describe>
void attend_all(const Tensor& out, const Describe& describe) {
  const int64_t queries = out.size(1);
  const int64_t heads = out.size(2);
  const int64_t all_heads = out.size(0) * heads;
  const int64_t parts = ceil_div(queries, queries_per_task);
  parallel_for(parts * all_heads, [&](int64_t task) {
    // Under a causal mask the last queries take longest, so they start first.
    const int64_t begin = (parts - 1 - task / all_heads) * queries_per_task;
    const Head head = describe(task % all_heads / heads, task % heads);
    visit_sum_type(out, [&]<class T>(T) {
      attend<T>(head, begin, std::min(queries, begin + queries_per_task));
    });
  });
}

// Where the first `count` positions of a sequence lie in the cache.
std::vector<KeyRun> cached_runs(const CachedAttentionArgs& args, int64_t batch, int64_t head,
                                int64_t count) {
  const int64_t pages = args.page_table.size(1);
  const int32_t* const table = host_pointer<int32_t>(args.page_table) + batch * pages;
  const int64_t slots = args.keys.size(1);
  const Matrix keys = batch_of(args.keys, head);
  const Matrix values = batch_of(args.values, head);
  std::vector<KeyRun> runs;
  for (int64_t position = 0; position < count; position += runs.back().count) {
    const int64_t within = position % args.page_size;
    const int64_t page = table[std::min(position / args.page_size, pages - 1)];
    const int64_t slot = page * args.page_size + within;
    const int64_t clamped = std::clamp<int64_t>(slot, 0, slots - 1);
    KeyRun run{position, std::min(args.page_size - within, count - position), keys.from(clamped, 0),
               values.from(clamped, 0)};
    if (slot == clamped) {
      run.count = std::min(run.count, slots - slot);
    } else {
      run.keys.row_stride = run.values.row_stride = 0;
    }
    runs.push_back(run);
  }
  return runs;
}

int64_t cached_length(const CachedAttentionArgs& args, int64_t batch) {
  return std::clamp<int64_t>(host_pointer<int32_t>(args.lengths)[batch], 0, args.max_length);
}

template <class T>
void append_to_cache(const CachedAttentionArgs& args) {
  const int64_t added = args.k.size(1);
  const int64_t width = args.k.size(3);
  // Idle sequences may share a page, so a head's sequences are written by one thread, in order.
  const int64_t cost = 2 * args.k.size(0) * added * width;
  parallel_ranges(args.k.size(2), cost, [&](int64_t begin, int64_t end) {
    const Scratch<T> buffer(width);
    for (int64_t head = begin; head < end; ++head) {
      for (int64_t batch = 0; batch < args.k.size(0); ++batch) {
        const int64_t length = cached_length(args, batch);
        const Matrix k = head_of(args.k, batch, head);
        const Matrix v = head_of(args.v, batch, head);
        for (const KeyRun& run : cached_runs(args, batch, head, length + added)) {
          for (int64_t i = std::max<int64_t>(length - run.first, 0); i < run.count; ++i) {
            const int64_t t = run.first + i - length;
            store(load(k.row(t), width, buffer.data()), width, run.keys.row(i));
            store(load(v.row(t), width, buffer.data()), width, run.values.row(i));
          }
        }
      }
    }
  });
}

}  // namespace

void CpuBackend::attention(const AttentionArgs& args) {
  const int64_t heads = args.q.size(2);
  const int64_t group = heads / args.k.size(2);
  attend_all(args.out, [&](int64_t batch, int64_t head) {
    const int64_t first_row = (batch * heads + head) * args.q.size(1);
    return Head{.q = head_of(args.q, batch, head),
                .out = head_of(args.out, batch, head),
                .runs = {{0, args.k.size(1), head_of(args.k, batch, head / group),
                          head_of(args.v, batch, head / group)}},
                .visibility = visibility_of(args, batch),
                .width = args.q.size(3),
                .scale = args.scale,
                .dropout = Dropout(args.dropout),
                .first_dropout_row = first_row,
                .log_sum_exp = line_of(args.log_sum_exp).shifted(first_row)};
  });
}

void CpuBackend::cached_attention(const CachedAttentionArgs& args) {
  if (args.rotation.turns.defined()) return cached_attention(rotated_first(args));
  visit_sum_type(args.keys, [&]<class T>(T) { append_to_cache<T>(args); });
  const int64_t queries = args.q.size(1);
  const int64_t group = args.q.size(2) / args.k.size(2);
  attend_all(args.out, [&](int64_t batch, int64_t head) {
    const int64_t keys = cached_length(args, batch) + queries;
    return Head{.q = head_of(args.q, batch, head),
                .out = head_of(args.out, batch, head),
                .runs = cached_runs(args, batch, head / group, keys),
                .visibility = {.queries = queries, .keys = keys, .causal = true},
                .width = args.q.size(3),
                .scale = args.scale};
  });
}

}  // namespace weft::cpu
