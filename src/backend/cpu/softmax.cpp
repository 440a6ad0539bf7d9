// Softmax and cross-entropy.
#include "backend/cpu/softmax.h"

#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"

namespace weft::cpu {
namespace {

template <class T>
void run_softmax(const SoftmaxArgs& args) {
  const Primitives<T>& math = primitives<T>();
  const int64_t n = args.x.size(1);
  const Matrix input = matrix_of(args.x);
  const Matrix out = matrix_of(args.out);
  parallel_ranges(args.x.size(0), 4 * n, [&](int64_t begin, int64_t end) {
    const Block<T> work(2, n);
    for (int64_t r = begin; r < end; ++r) {
      const T* const x = load(input.row(r), n, work.row(0));
      T* const y = staging(out.row(r), work.row(1));
      const auto [peak, sum] = exponentiate(x, y, n);
      if (args.log) {
        // Two steps, since peak + log(sum) would round away the logarithm of a large row.
        math.shift_scale(x, -peak, 1, y, n);
        math.shift_scale(y, -std::log(sum), 1, y, n);
      } else {
        math.shift_scale(y, 0, 1 / sum, y, n);
      }
      store(y, n, out.row(r));
    }
  });
}

template <class T>
void run_cross_entropy(const CrossEntropyArgs& args) {
  const int64_t n = args.logits.size(1);
  const Matrix logits = matrix_of(args.logits);
  const Matrix d_logits = matrix_of(args.d_logits);
  const Line losses = line_of(args.losses);
  const int32_t* const targets = host_pointer<int32_t>(args.targets);
  const T scale = d_logits ? load_one<T>(line_of(args.scale)) : 0;
  parallel_ranges(args.logits.size(0), 4 * n, [&](int64_t begin, int64_t end) {
    const Scratch<T> buffer(n);
    for (int64_t r = begin; r < end; ++r) {
      T* const d = d_logits ? staging(d_logits.row(r), buffer.data()) : buffer.data();
      T loss = 0;
      if (targets[r] >= 0) {
        const int64_t target = std::min<int64_t>(targets[r], n - 1);
        const T* const x = load(logits.row(r), n, buffer.data());
        const T chosen = x[target];
        const auto [peak, sum] = exponentiate(x, d, n);
        loss = peak - chosen + std::log(sum);
        if (d_logits) {
          d[target] -= sum;
          primitives<T>().shift_scale(d, 0, scale / sum, d, n);
        }
      } else {
        std::fill_n(d, n, T{0});
      }
      if (d_logits) store(d, n, d_logits.row(r));
      store(&loss, 1, losses.from(r));
    }
  });
}

}  // namespace

void CpuBackend::softmax(const SoftmaxArgs& args) {
  visit_sum_type(args.out, [&]<class T>(T) { run_softmax<T>(args); });
}

void CpuBackend::cross_entropy(const CrossEntropyArgs& args) {
  visit_sum_type(args.losses, [&]<class T>(T) { run_cross_entropy<T>(args); });
}

}  // namespace weft::cpu
