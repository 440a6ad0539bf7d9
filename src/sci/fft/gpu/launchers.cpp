#include <numbers>

#include "sci/fft/kernels.h"
#include "sci/fft/plan.h"
#include "sci/gpu/launch.h"

namespace weft::fft {
namespace {

constexpr const char* radix_names[] = {"RADIX0", "RADIX1", "RADIX2", "RADIX3",
                                       "RADIX4", "RADIX5", "RADIX6", "RADIX7"};
constexpr const char* form_names[] = {"complex", "real", "mirrored", "twisted"};
constexpr int64_t pointwise_threads = 256;

gpu::Vectors access_to(const Tensor& x) {
  return x.defined() && is_complex(x.dtype()) ? sci::complex_pairs : gpu::Vectors();
}

/// The run-time circle of roots.wgsl.
void add_circle(gpu::Launch& launch, int64_t parts) {
  launch.integer("circle", parts)
      .real("circle_step", std::numbers::pi / 2 / static_cast<double>(parts));
}

void add_scales(gpu::Launch& launch, bool conjugate_input, bool conjugate_output, double scale) {
  launch.real("input_sign", conjugate_input ? -1 : 1)
      .real("real_scale", scale)
      .real("imaginary_scale", conjugate_output ? -scale : scale);
}

}  // namespace

void StockhamPass::on_gpu(gpu::Context& context) const {
  const int64_t inner = sink.signal.size(2);
  const int64_t per_signal = total / length;
  const int64_t lines = sink.signal.size(0) * per_signal * inner;
  const bool reads_across = per_signal * inner > 1;
  // One thread a line would not coalesce along it.
  const std::vector<int64_t> radices =
      balanced_factors(length, largest_radix, done * inner == 1 && length >= 16 ? 2 : 1);

  const int64_t butterflies = length / radices.front();
  const int64_t columns = std::min(column_tile_points / length, tile_threads);
  const int64_t tile_lines =
      reads_across
          ? static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(columns)))
          : std::max<int64_t>(1, std::min(row_tile_points / length, tile_threads / butterflies));
  const int64_t rounds = ceil_div(butterflies, tile_threads / tile_lines);

  gpu::Launch launch = sci::launch(context, "fft/gpu/stockham");
  launch.input("x", source.signal, access_to(source.signal))
      .input("before", source.factors, sci::complex_pairs)
      .input("after", sink.factors, sci::complex_pairs)
      .output("out", sink.signal, access_to(sink.signal))
      .define("LENGTH", length)
      .define("LINES", tile_lines)
      .define("TEAM", ceil_div(butterflies, rounds))
      .define("STAGES", std::ssize(radices))
      .define("READS_ACROSS", reads_across)
      .define("WRITES_ACROSS", done * inner > 1)
      .define("TURNED", done > 1)
      .define("SOURCE", form_names[static_cast<int>(source.form)])
      .define("SINK", form_names[static_cast<int>(sink.form)])
      .integer("lines", lines)
      .integer("inner", inner)
      .integer("per_signal", per_signal)
      .integer("done", done)
      .integer("period", source.period)
      .integer("present", source.factors.defined() ? source.factors.size(0) : total)
      .integer("kept", sink.signal.size(1));
  for (size_t stage = 0; stage < radices.size(); ++stage) {
    launch.define(radix_names[stage], radices[stage]);
  }
  add_circle(launch, done * length);
  add_scales(launch, source.conjugate, sink.conjugate, sink.scale);
  launch.sizes({lines, length}).run(ceil_div(lines, tile_lines));
}

void Twist::on_gpu(gpu::Context& context) const {
  const int64_t half = std::min(x.size(1), out.size(1));
  const int64_t pairs = x.size(0) * (half / 2 + 1);
  gpu::Launch launch = sci::launch(context, "fft/gpu/twist");
  launch.input("x", x, sci::complex_pairs)
      .output("out", out, sci::complex_pairs)
      .integer("half", half)
      .integer("pairs", pairs)
      .integer("lengthens", out.size(1) > half);
  add_circle(launch, 2 * half);
  add_scales(launch, conjugate_input, conjugate_output, scale);
  launch.run(ceil_div(pairs, pointwise_threads));
}

void Chirp::on_gpu(gpu::Context& context) const {
  gpu::Launch launch = sci::launch(context, "fft/gpu/chirp");
  launch.output("chirp", chirp, sci::complex_pairs)
      .output("taps", filter, sci::complex_pairs)
      .integer("padded", filter.size(0));
  add_circle(launch, 2 * chirp.size(0));
  launch.run(ceil_div(filter.size(0), pointwise_threads));
}

void BindingLimit::on_gpu(gpu::Context& context) const {
  *bytes = static_cast<int64_t>(context.binding_bytes());
}

}  // namespace weft::fft
