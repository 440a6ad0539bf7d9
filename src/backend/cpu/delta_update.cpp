// The delta update, forward and backward.
#include <cmath>

#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"
#include "core/delta_kernel_args.h"

namespace weft::cpu {
namespace {

// k = h / length. Returns 1 / length.
template <class T>
T unit_direction(const Line& h, int64_t n, double epsilon, T* k) {
  const Primitives<T>& math = primitives<T>();
  const T* values = load(h, n, k);
  const T scale = 1 / std::sqrt(math.dot(values, values, n) + static_cast<T>(epsilon * epsilon));
  math.shift_scale(values, 0, scale, k, n);
  return scale;
}

template <class T>
void run_update(const DeltaUpdateArgs& args) {
  const Primitives<T>& math = primitives<T>();
  const int64_t channels = args.state.size(1), n = args.state.size(2);
  const Matrix direction = matrix_of(args.direction), controls = matrix_of(args.controls);
  parallel_ranges(args.state.size(0), channels * n, [&](int64_t begin, int64_t end) {
    const Block<T> work(2, n);
    T* const k = work.row(0);
    for (int64_t r = begin; r < end; ++r) {
      const Matrix state = batch_of(args.state, r), out = batch_of(args.out, r);
      unit_direction(direction.row(r), n, args.epsilon, k);
      const T beta = load_one<T>(controls.row(r));
      for (int64_t j = 0; j < channels; ++j) {
        const T* x = load(state.row(j), n, work.row(1));
        const T gap = load_one<T>(controls.row(r), 1 + j) - math.dot(k, x, n);
        T* const y = staging(out.row(j), work.row(1));
        math.scale_add(k, beta * gap, x, y, n);
        store(y, n, out.row(j));
      }
    }
  });
}

template <class T>
void run_update_backward(const DeltaUpdateBackwardArgs& args) {
  const Primitives<T>& math = primitives<T>();
  const DeltaUpdateArgs& forward = args.forward;
  const int64_t channels = forward.state.size(1), n = forward.state.size(2);
  const Matrix direction = matrix_of(forward.direction), controls = matrix_of(forward.controls);
  const Matrix d_direction = matrix_of(args.d_direction), d_controls = matrix_of(args.d_controls);
  parallel_ranges(forward.state.size(0), channels * n, [&](int64_t begin, int64_t end) {
    const Block<T> work(4, n);
    T* const k = work.row(0);
    T* const d_k = work.row(1);  // without its factor beta
    for (int64_t r = begin; r < end; ++r) {
      const Matrix state = batch_of(forward.state, r);
      const Matrix d_out = batch_of(args.d_out, r), d_state = batch_of(args.d_state, r);
      const T scale = unit_direction(direction.row(r), n, forward.epsilon, k);
      const T beta = load_one<T>(controls.row(r));
      T d_beta = 0;
      std::fill_n(d_k, n, T{0});
      for (int64_t j = 0; j < channels; ++j) {
        const T* x = load(state.row(j), n, work.row(2));
        const T* g = load(d_out.row(j), n, work.row(3));
        const T gap = load_one<T>(controls.row(r), 1 + j) - math.dot(k, x, n);
        const T along = math.dot(k, g, n);
        const T d_value = beta * along;
        d_beta += along * gap;
        store(&d_value, 1, d_controls.row(r).from(1 + j));
        math.scale_add(g, gap, d_k, d_k, n);
        math.scale_add(x, -along, d_k, d_k, n);
        T* const d_x = staging(d_state.row(j), work.row(3));
        math.scale_add(k, -d_value, g, d_x, n);
        store(d_x, n, d_state.row(j));
      }
      store(&d_beta, 1, d_controls.row(r));
      math.scale_add(k, -math.dot(k, d_k, n), d_k, d_k, n);
      math.shift_scale(d_k, 0, beta * scale, d_k, n);
      store(d_k, n, d_direction.row(r));
    }
  });
}

}  // namespace

void CpuBackend::delta_update(const DeltaUpdateArgs& args) {
  visit_sum_type(args.out, [&]<class T>(T) { run_update<T>(args); });
}

void CpuBackend::delta_update_backward(const DeltaUpdateBackwardArgs& args) {
  visit_sum_type(args.d_state, [&]<class T>(T) { run_update_backward<T>(args); });
}

}  // namespace weft::cpu
