// The gate and value heads of the delta update, forward and backward.
#include <cmath>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/grouped_sums.h"
#include "core/delta_kernel_args.h"

namespace weft::cpu {
namespace {

// The outputs of both heads as one list.
template <class T>
struct Outputs {
  explicit Outputs(const DeltaControlsArgs& args)
      : heads(args.heads),
        count(heads[0].outputs() + heads[1].outputs()),
        n(args.x.size(1)),
        gain(n),
        weights(count, n),
        folded(count, n),
        biases(count) {
    std::fill_n(gain.data(), n, T{1});
    if (args.gain.defined()) load_into(line_of(args.gain), n, gain.data());
    for (int64_t m = 0; m < count; ++m) {
      const ControlRows& own = head(m);
      const int64_t row = &own == heads.data() ? m : m - heads[0].outputs();
      load_into(matrix_of(own.weight).row(row), n, weights.row(m));
      biases.data()[m] = own.bias.defined() ? load_one<T>(line_of(own.bias), row) : 0;
      apply_gain(m, weights.row(m), folded.row(m));
    }
  }

  const ControlRows& head(int64_t m) const { return heads[m < heads[0].outputs() ? 0 : 1]; }

  void apply_gain(int64_t m, const T* values, T* out) const {
    if (!head(m).normalised) return store(values, n, line_of(out));
    primitives<T>().apply(Formula::multiply, values, gain.data(), out, n);
  }

  const std::array<ControlRows, 2>& heads;
  int64_t count, n;
  Scratch<T> gain;
  Block<T> weights;
  Block<T> folded;  // times the gain, where that applies
  Scratch<T> biases;
};

template <class T>
void run_controls(const DeltaControlsArgs& args) {
  const Primitives<T>& math = primitives<T>();
  const Outputs<T> outputs(args);
  const int64_t n = outputs.n;
  const Matrix rows = matrix_of(args.x), out = matrix_of(args.out);
  parallel_ranges(args.x.size(0), outputs.count * n, [&](int64_t begin, int64_t end) {
    const Scratch<T> buffer(n);
    for (int64_t r = begin; r < end; ++r) {
      const T* x = load(rows.row(r), n, buffer.data());
      const T norm_factor = 1 / std::sqrt(math.dot(x, x, n) / n + static_cast<T>(args.epsilon));
      const Matrix slopes = batch_of(args.slopes, r);
      for (int64_t m = 0; m < outputs.count; ++m) {
        const ControlRows& head = outputs.head(m);
        const T factor = head.normalised ? norm_factor : 1;
        const T product = factor * math.dot(outputs.folded.row(m), x, n);
        T y = product + outputs.biases.data()[m];
        T slope = 1;
        if (head.range != 0) {
          const T share = 1 / (1 + std::exp(-y));
          y = static_cast<T>(head.range) * share;
          slope = y * (1 - share);
        }
        store(&y, 1, out.row(r).from(m));
        const T pull = head.normalised ? slope * factor * factor * product / n : 0;
        const T saved[] = {slope, slope * factor, pull, 0};
        if (slopes) store(saved, 4, slopes.row(m));
      }
    }
  });
}

// The saved slopes of one output, times its gradient.
template <class T>
struct Shares {
  Shares(const DeltaControlsBackwardArgs& args, int64_t row, int64_t m) {
    const T d = load_one<T>(matrix_of(args.d_out).row(row), m);
    const Line slopes = batch_of(args.forward.slopes, row).row(m);
    of_bias = d * load_one<T>(slopes, 0);
    of_product = d * load_one<T>(slopes, 1);
    of_norm = d * load_one<T>(slopes, 2);
  }

  T of_bias, of_product, of_norm;
};

template <class T>
void input_gradient(const DeltaControlsBackwardArgs& args, const Outputs<T>& outputs) {
  const Primitives<T>& math = primitives<T>();
  const int64_t n = outputs.n;
  const Matrix x = matrix_of(args.forward.x), addend = matrix_of(args.addend);
  const Matrix d_x = matrix_of(args.d_x);
  parallel_ranges(args.d_x.size(0), outputs.count * n, [&](int64_t begin, int64_t end) {
    const Block<T> work(2, n);
    for (int64_t r = begin; r < end; ++r) {
      T* const sum = staging(d_x.row(r), work.row(0));
      if (addend) {
        load_into(addend.row(r), n, sum);
      } else {
        std::fill_n(sum, n, T{0});
      }
      T pull = 0;
      for (int64_t m = 0; m < outputs.count; ++m) {
        const Shares<T> shares(args, r, m);
        math.scale_add(outputs.folded.row(m), shares.of_product, sum, sum, n);
        pull += shares.of_norm;
      }
      math.scale_add(load(x.row(r), n, work.row(1)), -pull, sum, sum, n);
      store(sum, n, d_x.row(r));
    }
  });
}

template <class T>
void parameter_gradients(const DeltaControlsBackwardArgs& args, const Outputs<T>& outputs) {
  const Primitives<T>& math = primitives<T>();
  const int64_t n = outputs.n;
  const Matrix rows = matrix_of(args.forward.x);
  const auto add_rows = [&](int64_t begin, int64_t end, const Block<T>& sums) {
    const Scratch<T> buffer(n);
    for (int64_t r = begin; r < end; ++r) {
      const T* x = load(rows.row(r), n, buffer.data());
      for (int64_t m = 0; m < outputs.count; ++m) {
        const Shares<T> shares(args, r, m);
        math.scale_add(x, shares.of_product, sums.row(m), sums.row(m), n);
        sums.row(m)[n] += shares.of_bias;
      }
    }
    T* const d_gain = sums.row(outputs.count);
    for (int64_t m = 0; m < outputs.count; ++m) {
      if (!outputs.head(m).normalised) continue;
      math.formula(Formula::multiply_add)(sums.row(m), outputs.weights.row(m), d_gain, d_gain, n);
      outputs.apply_gain(m, sums.row(m), sums.row(m));
    }
  };
  sum_in_groups<T>(args.d_out.size(0), args.d_parameters, add_rows);
}

}  // namespace

void CpuBackend::delta_controls(const DeltaControlsArgs& args) {
  visit_sum_type(args.out, [&]<class T>(T) { run_controls<T>(args); });
}

void CpuBackend::delta_controls_backward(const DeltaControlsBackwardArgs& args) {
  visit_sum_type(args.forward.slopes, [&]<class T>(T) {
    const Outputs<T> outputs(args.forward);
    if (args.d_x.defined()) input_gradient(args, outputs);
    if (args.d_parameters.defined()) parameter_gradients(args, outputs);
  });
}

}  // namespace weft::cpu
