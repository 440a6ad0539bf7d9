// The causal convolution of each feature's channels, and the gradient of its weights.
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/grouped_sums.h"
#include "core/delta_kernel_args.h"
#include "core/view.h"

namespace weft::cpu {
namespace {

// The channels (·, n) of one token of a (B, T, ·, n) tensor.
Matrix token_of(const Tensor& x, int64_t sequence, int64_t token) {
  return x.defined() ? batch_of(x, sequence).shifted(token * x.stride(1)) : Matrix{};
}

int64_t held_tokens(const ConvHistory& history, int64_t sequence) {
  if (!history.inputs.defined()) return 0;
  return std::max(0, host_pointer<int32_t>(history.lengths)[sequence]);
}

Matrix remembered(const ConvHistory& history, int64_t sequence, int64_t position) {
  const int64_t pages = history.page_table.size(1);
  const int64_t entry = sequence * pages + std::min(position / history.page_size, pages - 1);
  const int64_t page = host_pointer<int32_t>(history.page_table)[entry];
  return token_of(history.inputs, std::clamp<int64_t>(page, 0, history.inputs.size(0) - 1),
                  position % history.inputs.size(1));
}

// Null where the convolution reads zeros.
Matrix input_at(const ShortConvArgs& args, int64_t sequence, int64_t token) {
  if (token >= args.x.size(1)) return {};
  if (token >= 0) return token_of(args.x, sequence, token);
  const int64_t position = held_tokens(args.history, sequence) + token;
  return position < 0 ? Matrix{} : remembered(args.history, sequence, position);
}

template <class T>
void convolve(const ShortConvArgs& args) {
  const FormulaLoop<T> multiply_add = primitives<T>().formula(Formula::multiply_add);
  const int64_t tokens = args.x.size(1), inputs = args.x.size(2), n = args.x.size(3);
  const int64_t outputs = args.out.size(2), taps = args.weight.size(2);
  const T* const weights = host_pointer<T>(args.weight);
  parallel_ranges(args.x.size(0) * tokens, args.weight.numel(), [&](int64_t begin, int64_t end) {
    const Block<T> sums(outputs, n);
    const Scratch<T> buffer(n);
    for (int64_t row = begin; row < end; ++row) {
      const int64_t sequence = row / tokens, token = row % tokens;
      if (const Matrix addend = token_of(args.addend, sequence, token)) {
        sums.pack(addend, outputs, n);
      } else {
        sums.clear(outputs);
      }
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int64_t lag = taps - 1 - tap;
        const Matrix source = input_at(args, sequence, args.backwards ? token + lag : token - lag);
        for (int64_t c = 0; source && c < inputs; ++c) {
          const T* x = load(source.row(c), n, buffer.data());
          for (int64_t o = 0; o < outputs; ++o) {
            const T* weight = weights + ((o * inputs + c) * taps + tap) * n;
            multiply_add(weight, x, sums.row(o), sums.row(o), n);
          }
        }
      }
      sums.unpack(outputs, n, token_of(args.out, sequence, token));
    }
  });
}

void remember(const Tensor& x, const ConvHistory& history) {
  const int64_t tokens = x.size(1), n = x.size(3), depth = history.inputs.size(1);
  const Scratch<float> buffer(n);
  for (int64_t sequence = 0; sequence < x.size(0); ++sequence) {
    for (int64_t token = 0; token < tokens; ++token) {
      const int64_t position = held_tokens(history, sequence) + token;
      const bool is_replaced =
          token + depth < tokens && position % history.page_size + depth < history.page_size;
      for (int64_t c = 0; !is_replaced && c < x.size(2); ++c) {
        store(load(token_of(x, sequence, token).row(c), n, buffer.data()), n,
              remembered(history, sequence, position).row(c));
      }
    }
  }
}

template <class T>
void weight_gradient(const ShortConvWeightsArgs& args) {
  const FormulaLoop<T> multiply_add = primitives<T>().formula(Formula::multiply_add);
  const int64_t tokens = args.x.size(1), inputs = args.x.size(2), n = args.x.size(3);
  const int64_t outputs = args.d_out.size(2), taps = args.d_weight.size(2);
  const auto add_rows = [&](int64_t begin, int64_t end, const Block<T>& sums) {
    const Block<T> d_out(outputs, n);
    const Scratch<T> buffer(n);
    for (int64_t row = begin; row < end; ++row) {
      const int64_t sequence = row / tokens, token = row % tokens;
      d_out.pack(token_of(args.d_out, sequence, token), outputs, n);
      for (int64_t lag = 0; lag < std::min(taps, token + 1); ++lag) {
        for (int64_t c = 0; c < inputs; ++c) {
          const T* x = load(token_of(args.x, sequence, token - lag).row(c), n, buffer.data());
          for (int64_t o = 0; o < outputs; ++o) {
            T* const sum = sums.row((o * inputs + c) * taps + taps - 1 - lag);
            multiply_add(d_out.row(o), x, sum, sum, n);
          }
        }
      }
    }
  };
  sum_in_groups<T>(args.x.size(0) * tokens,
                   view::reshape(args.d_weight, {outputs * inputs * taps, n}), add_rows);
}

}  // namespace

void CpuBackend::short_conv(const ShortConvArgs& args) {
  visit_sum_type(args.out, [&]<class T>(T) { convolve<T>(args); });
  if (args.history.inputs.defined()) remember(args.x, args.history);
}

void CpuBackend::short_conv_weights(const ShortConvWeightsArgs& args) {
  visit_sum_type(args.d_weight, [&]<class T>(T) { weight_gradient<T>(args); });
}

}  // namespace weft::cpu
