#include "backend/cpu/convert.h"
#include "backend/cpu/primitives.h"
#include "backend/cpu/thread_pool.h"
#include "sci/random/kernels.h"
#include "sci/random/threefry.h"
#include "sci/random/variates.h"

namespace weft::random {
namespace {

/// The words of one draw after another, from a counter.
class CounterWords {
 public:
  explicit CounterWords(const Sampler& sampler) : philox_(sampler.algorithm == Algorithm::philox) {
    std::copy_n(host_pointer<uint32_t>(sampler.key), key_.size(), key_.begin());
  }

  /// For consecutive places, from a multiple of max_lanes.
  void start(int64_t place) {
    place_ = static_cast<uint32_t>(place);
    used_ = 0;
    if (place % cpu::max_lanes == 0) batches_made_ = 0;
  }

  uint32_t next32() {
    if (used_ % 4 == 0) block_ = block(used_ / 4);
    return block_[used_++ % 4];
  }
  uint64_t next64() {
    const uint64_t high = next32();
    return high << 32 | next32();
  }

 private:
  static constexpr uint32_t batched_blocks = 3;

  // Neighbouring draws get their first blocks together, in vectors.
  PhiloxWords block(uint32_t number) {
    if (!philox_) return threefry({place_, number, 0, 0}, key_);
    if (number >= batched_blocks) return philox(place_, number, key_);
    const uint32_t lane = place_ % cpu::max_lanes;
    if (number == batches_made_) {
      cpu::simd_primitives().philox_blocks(place_ - lane, number, key_, batches_[batches_made_++]);
    }
    return batches_[number][lane];
  }

  bool philox_;
  PhiloxWords key_{}, block_{};
  PhiloxWords batches_[batched_blocks][cpu::max_lanes];
  uint32_t place_ = 0, used_ = 0, batches_made_ = 0;
};

template <class T>
void load_parameter(const Operand& parameter, int64_t first, int64_t count, T* values) {
  if (parameter.tensor.defined()) {
    cpu::load_into(cpu::line_of(parameter.tensor).from(first), count, values);
  } else if (std::is_integral_v<T> && parameter.is_integer) {
    std::fill_n(values, count, static_cast<T>(parameter.integer_bits));
  } else {
    std::fill_n(values, count, cpu::load_one<T>(cpu::line_of(&parameter.number)));
  }
}

/// Draws a chunk of the result.
template <class Words>
class ChunkSampler {
 public:
  ChunkSampler(const Sampler& sampler, Words& words, int64_t first, int64_t count)
      : sampler_(sampler), words_(words), first_(first), count_(count) {}

  void run() {
    Variates<Words> next(words_);
    const auto ratio = [&](double shape) { return next.log_gamma_ratio(shape); };
    const auto log_quotient = [&](double a, double b) {
      const double top = ratio(a);
      return top - ratio(b);
    };
    switch (sampler_.law) {
      case Law::uniform:
        if (sampler_.out.dtype() == DType::f64)
          return each([&](double, double) { return next.uniform(); });
        return each([&](double, double) { return next.narrow_uniform(); });
      case Law::normal:
        return normals(next);
      case Law::exponential:
        return each([&](double, double) { return next.exponential(); });
      case Law::laplace:
        return each([&](double, double) { return next.laplace(); });
      case Law::gamma:
        return each([&](double a, double) {
          return a >= 1 ? a * std::exp(ratio(a)) : a == 0 ? 0 : std::exp(ratio(a) + std::log(a));
        });
      case Law::log_gamma:
        return each([&](double a, double) {
          return a == 0 ? lowest_log() : std::max(ratio(a) + std::log(a), lowest_log());
        });
      case Law::beta:
        return each([&](double a, double b) {
          return 1 / (1 + std::exp(std::log(b) - std::log(a) - log_quotient(a, b)));
        });
      case Law::f:
        return each([&](double a, double b) { return std::exp(log_quotient(a, b)); });
      case Law::t:
        return each([&](double a, double) {
          const double z = next.normal();
          return z * std::exp(-0.5 * ratio(a));
        });
      case Law::bernoulli:
        return each([&](double p, double) { return next.bernoulli(p) ? 1 : 0; });
      case Law::poisson:
        return each([&](double rate, double) { return next.poisson(rate); });
      case Law::binomial:
        return each<int64_t>([&](int64_t n, double p) { return next.binomial(n, p); });
      case Law::integers:
        return each<uint64_t, uint64_t>(
            [&](uint64_t low, uint64_t high) { return integer(low + next.up_to(high - low)); });
      case Law::category:
        return cpu::visit_sum_type(sampler_.tree, [&]<class T>(T) { categories<T>(next); });
      case Law::bits:
        return bits();
    }
  }

 private:
  static int64_t integer(uint64_t bits) { return static_cast<int64_t>(bits); }
  double lowest_log() const { return sampler_.out.dtype() == DType::f64 ? -1e300 : -1e38; }

  void start(int64_t index) {
    if constexpr (std::is_same_v<Words, CounterWords>) words_.start(first_ + index);
  }

  template <class A = double, class B = double, class Variate>
  void each(const Variate& variate) {
    A a[cpu::chunk_size];
    B b[cpu::chunk_size];
    decltype(variate(A(), B())) values[cpu::chunk_size];
    load_parameter(sampler_.a, first_, count_, a);
    load_parameter(sampler_.b, first_, count_, b);
    for (int64_t i = 0; i < count_; ++i) {
      start(i);
      values[i] = variate(a[i], b[i]);
    }
    cpu::store(values, count_, cpu::line_of(sampler_.out).from(first_));
  }

  /// Variates::normal, with its functions in vectors.
  void normals(Variates<Words>& next) {
    double radii[cpu::chunk_size];
    double angles[cpu::chunk_size];
    const auto apply = [&](Formula formula, double* x, const double* y = nullptr) {
      cpu::fastest_formula<double>(formula)(x, y, nullptr, x, count_);
    };
    for (int64_t i = 0; i < count_; ++i) {
      start(i);
      radii[i] = next.coarse();
      angles[i] = next.angle();
    }
    apply(Formula::log, radii);
    for (int64_t i = 0; i < count_; ++i) radii[i] *= -2;
    apply(Formula::sqrt, radii);
    apply(Formula::cos, angles);
    apply(Formula::multiply, radii, angles);
    cpu::store(radii, count_, cpu::line_of(sampler_.out).from(first_));
  }

  template <class T>
  void categories(Variates<Words>& next) {
    const T* const trees = host_pointer<T>(sampler_.tree);
    const int64_t nodes = sampler_.tree.size(1);
    const int64_t per_row = sampler_.out.numel() / sampler_.tree.size(0);
    int64_t place = first_;
    each([&](double, double) {
      return next.category(trees + place++ / per_row * nodes, nodes / 2);
    });
  }

  void bits() {
    if constexpr (std::is_same_v<Words, CounterWords>) {
      uint32_t* const out = host_pointer<uint32_t>(sampler_.out) + 4 * first_;
      for (int64_t i = 0; i < 4 * count_; ++i) {
        if (i % 4 == 0) start(i / 4);
        out[i] = words_.next32();
      }
    } else {
      each([&](double, double) { return words_.next64(); });
    }
  }

  const Sampler& sampler_;
  Words& words_;
  int64_t first_, count_;
};

}  // namespace

void Sampler::on_cpu() const {
  const int64_t n = out.size(0);
  if (stream != nullptr) {
    const std::lock_guard lock(stream->mutex);
    for (int64_t first = 0; first < n; first += cpu::chunk_size) {
      ChunkSampler(*this, *stream, first, std::min(cpu::chunk_size, n - first)).run();
    }
    return;
  }
  cpu::parallel_chunks(n, [&](int64_t first, int64_t count) {
    CounterWords words(*this);
    ChunkSampler(*this, words, first, count).run();
  });
}

}  // namespace weft::random
