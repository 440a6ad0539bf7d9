// The gradients of attention. Probabilities are computed again from the saved log-sum-exp.
#include "backend/cpu/attention_head.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/dropout.h"
#include "backend/cpu/prefetch.h"

namespace weft::cpu {
namespace {

// One key head and the query heads that read it, so that its sums need no other thread.
template <class T>
class KeyHeadGradients {
 public:
  KeyHeadGradients(const AttentionBackwardArgs& args, int64_t batch, int64_t key_head)
      : args_(args), forward_(args.forward), batch_(batch), key_head_(key_head) {}

  void run() const {
    const Matrix k = head_of(forward_.k, batch_, key_head_);
    k_.pack(k, keys_, width_);
    transposed_k_.pack(k.transposed(), width_, keys_);
    transposed_v_.pack(head_of(forward_.v, batch_, key_head_).transposed(), width_, keys_);
    d_k_.clear(keys_);
    d_v_.clear(keys_);
    Prefetcher ahead = next_memory();
    const int64_t group = forward_.q.size(2) / forward_.k.size(2);
    for (int64_t head = key_head_ * group; head < (key_head_ + 1) * group; ++head) {
      for (int64_t first = 0; first < visibility_.queries; first += query_block) {
        add_queries(head, first, std::min(query_block, visibility_.queries - first), ahead);
      }
    }
    d_k_.unpack(keys_, width_, head_of(args_.d_k, batch_, key_head_));
    d_v_.unpack(keys_, width_, head_of(args_.d_v, batch_, key_head_));
  }

 private:
  // A short sequence has so little arithmetic that waiting for its memory would show.
  Prefetcher next_memory() const {
    Prefetcher ahead;
    const int64_t heads = forward_.k.size(2);
    if (keys_ > 256 || visibility_.queries != keys_ || forward_.q.size(2) != heads) return ahead;
    for (const Tensor* x : {&args_.d_q, &args_.d_k, &args_.d_v}) {
      ahead.add(head_of(*x, batch_, key_head_), keys_, width_);
    }
    const int64_t next = batch_ * heads + key_head_ + 1;
    if (next == forward_.k.size(0) * heads) return ahead;
    for (const Tensor* x : {&forward_.k, &forward_.v, &forward_.q, &args_.d_out}) {
      ahead.add(head_of(*x, next / heads, next % heads), keys_, width_);
    }
    return ahead;
  }

  void add_queries(int64_t head, int64_t first, int64_t rows, Prefetcher& ahead) const {
    const int64_t keys = visibility_.end(first + rows - 1);
    pack_queries(head_of(forward_.q, batch_, head), first, rows, width_, forward_.scale, q_);
    d_out_.pack(head_of(args_.d_out, batch_, head).from(first, 0), rows, width_);
    weights_.multiply(q_.matrix(), transposed_k_, rows, keys, width_, false, &ahead);
    d_scores_.multiply(d_out_.matrix(), transposed_v_, rows, keys, width_, false, &ahead);
    const int64_t first_row = (batch_ * forward_.q.size(2) + head) * visibility_.queries + first;
    T buffer[query_block];
    const T* const log_sums = load(log_sum_exp_.from(first_row), rows, buffer);
    for (int64_t i = 0; i < rows; ++i) {
      differentiate_softmax(first_row + i, log_sums[i], weights_.row(i), d_scores_.row(i),
                            visibility_.end(first + i), keys);
    }
    d_v_.multiply(weights_.matrix().transposed(), d_out_, keys, width_, rows, true, &ahead);
    d_k_.multiply(d_scores_.matrix().transposed(), q_, keys, width_, rows, true, &ahead);
    d_q_.multiply(d_scores_.matrix(), k_, rows, width_, keys);
    d_q_.scale(rows, width_, static_cast<T>(forward_.scale));
    d_q_.unpack(rows, width_, head_of(args_.d_q, batch_, head).from(first, 0));
  }

  // Turns scores into the weights that met the values, and those weights' gradient into the
  // scores' gradient.
  void differentiate_softmax(int64_t row, T log_sum_exp, T* p, T* d, int64_t n, int64_t end) const {
    visibility_.hide_masked(p, n);
    if (dropout_.active()) {
      dropout_.draw_factors(row, 0, n, factors_.data());
      math_.apply(Formula::multiply, d, factors_.data(), d, n);
    }
    math_.softmax_gradient(p, -log_sum_exp, d, n, end);
    if (dropout_.active()) math_.apply(Formula::multiply, p, factors_.data(), p, n);
  }

  const AttentionBackwardArgs& args_;
  const AttentionArgs& forward_;
  int64_t batch_, key_head_;

  const Primitives<T>& math_ = primitives<T>();
  int64_t keys_ = forward_.k.size(1);
  int64_t width_ = forward_.k.size(3);
  Visibility visibility_ = visibility_of(forward_, batch_);
  Dropout dropout_{forward_.dropout};
  Line log_sum_exp_ = line_of(forward_.log_sum_exp);

  Block<T> k_{keys_, width_}, d_k_{keys_, width_}, d_v_{keys_, width_};
  Block<T> transposed_k_{width_, keys_}, transposed_v_{width_, keys_};
  Block<T> q_{query_block, width_}, d_q_{query_block, width_}, d_out_{query_block, width_};
  Block<T> weights_{query_block, keys_}, d_scores_{query_block, keys_};
  Scratch<T> factors_{keys_};
};

}  // namespace

void CpuBackend::attention_backward(const AttentionBackwardArgs& args) {
  const int64_t key_heads = args.forward.k.size(2);
  visit_sum_type(args.d_q, [&]<class T>(T) {
    parallel_for(args.forward.k.size(0) * key_heads, [&](int64_t task) {
      KeyHeadGradients<T>(args, task / key_heads, task % key_heads).run();
    });
  });
}

}  // namespace weft::cpu
