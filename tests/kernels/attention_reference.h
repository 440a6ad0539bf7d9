#pragma once

#include "kernels/fixture.h"

namespace weft::test {

constexpr PhiloxWords dropout_key = {11, 22, 33, 44};

/// Attention and, given d_out, its gradients, one query at a time.
struct Reference {
  Values out, log_sums, d_q, d_k, d_v;

  explicit Reference(const AttentionArgs& args, Values d_out = {})
      : args_(args), d_out_(std::move(d_out)) {
    out = d_q = Values(q_.size());
    d_k = d_v = Values(k_.size());
    for (int64_t b = 0; b < args.q.size(0); ++b) {
      for (int64_t h = 0; h < heads_; ++h) {
        for (int64_t t = 0; t < queries_; ++t) add_query(b, h, t);
      }
    }
  }

 private:
  void add_query(int64_t b, int64_t h, int64_t t) {
    const int64_t query = ((b * queries_ + t) * heads_ + h) * width_;
    const auto key = [&](int64_t s) {
      return ((b * keys_ + s) * key_heads_ + h / (heads_ / key_heads_)) * width_;
    };
    Values scores(keys_, -inf);
    Values kept(keys_, 1);
    for (int64_t s = 0; s < keys_; ++s) {
      if (args_.causal && s > t + keys_ - queries_) break;
      if (!mask_.empty() && mask_[b * keys_ + s] == 0) continue;
      scores[s] = args_.scale * dot(&q_[query], &k_[key(s)]);
      if (args_.dropout.key.defined()) {
        kept[s] = dropout_factor(dropout_key, args_.dropout.rate, std::ssize(log_sums), s);
      }
    }
    log_sums.push_back(log_sum_exp(scores));
    const Values p = softmax_of(scores);
    for (int64_t s = 0; s < keys_; ++s) add(&out[query], p[s] * kept[s], &v_[key(s)]);
    if (d_out_.empty()) return;
    const double mean = dot(&d_out_[query], &out[query]);
    for (int64_t s = 0; s < keys_; ++s) {
      const double d_score = p[s] * (kept[s] * dot(&d_out_[query], &v_[key(s)]) - mean);
      add(&d_q[query], args_.scale * d_score, &k_[key(s)]);
      add(&d_k[key(s)], args_.scale * d_score, &q_[query]);
      add(&d_v[key(s)], p[s] * kept[s], &d_out_[query]);
    }
  }

  double dot(const double* x, const double* y) const {
    double sum = 0;
    for (int64_t d = 0; d < width_; ++d) sum += x[d] * y[d];
    return sum;
  }

  void add(double* to, double factor, const double* x) const {
    for (int64_t d = 0; factor != 0 && d < width_; ++d) to[d] += factor * x[d];
  }

  AttentionArgs args_;
  Values d_out_;
  Values q_ = values_of(args_.q), k_ = values_of(args_.k), v_ = values_of(args_.v);
  Values mask_ = values_of(args_.key_mask);
  int64_t queries_ = args_.q.size(1), heads_ = args_.q.size(2), width_ = args_.q.size(3);
  int64_t keys_ = args_.k.size(1), key_heads_ = args_.k.size(2);
};

inline bool is_software(const Device& device) {
  return device.info().kind == DeviceKind::software_gpu;
}

/// A head width that matrix units take, for tests of something else. A software adapter compiles
/// each variant of those kernels several times faster for a narrow head.
inline int64_t matrix_width(const Device& device) { return is_software(device) ? 16 : 64; }

/// The f16 forms on a GPU also round queries and probabilities to f16.
inline double tolerance_for(DType dtype) {
  return (dtype == DType::f16 ? 5 : 2) * tolerance_of(dtype);
}

}  // namespace weft::test
