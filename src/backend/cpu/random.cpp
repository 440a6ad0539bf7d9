// Random tensors and dropout.
#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/dropout.h"
#include "core/formulas.h"

namespace weft::cpu {

namespace {

/// uniform_block for the blocks that cover `count` elements of a chunk, and a few more.
void draw_uniforms(const PhiloxWords& key, int64_t first, int64_t count, float* draws) {
  for (int64_t done = 0; done < count; done += 4 * max_lanes) {
    PhiloxWords blocks[max_lanes];
    simd_primitives().philox_blocks((first + done) / 4, 0, key, blocks);
    for (int64_t i = 0; i < max_lanes; ++i) {
      for (int64_t j = 0; j < 4; ++j) draws[done + 4 * i + j] = unit_uniform(blocks[i][j]);
    }
  }
}

/// normal_block's transform, in place and in vectors.
void turn_normal(float* draws, int64_t pairs) {
  float radii[chunk_size / 2];
  float angles[chunk_size / 2];
  float cosines[chunk_size / 2];
  const auto apply = [&](Formula formula, const float* x, float* out) {
    fastest_formula<float>(formula)(x, nullptr, nullptr, out, pairs);
  };
  for (int64_t i = 0; i < pairs; ++i) {
    radii[i] = 1 - draws[2 * i];
    angles[i] = 6.2831853F * (draws[2 * i + 1] - 0.5F);
  }
  apply(Formula::log, radii, radii);
  simd_primitives().shift_scale(radii, 0, -2, radii, pairs);
  apply(Formula::sqrt, radii, radii);
  apply(Formula::cos, angles, cosines);
  apply(Formula::sin, angles, angles);
  for (int64_t i = 0; i < pairs; ++i) {
    draws[2 * i] = radii[i] * cosines[i];
    draws[2 * i + 1] = radii[i] * angles[i];
  }
}

}  // namespace

void CpuBackend::random(const RandomArgs& args) {
  const PhiloxWords key = read_key(host_pointer<uint32_t>(args.key));
  const Line out = line_of(args.out);
  parallel_chunks(args.out.numel(), [&](int64_t first, int64_t count) {
    float draws[chunk_size];
    draw_uniforms(key, first, count, draws);
    if (args.distribution == Distribution::normal) turn_normal(draws, ceil_div(count, 2));
    visit_sum_type(args.out, [&]<class T>(T) {
      T values[chunk_size];
      for (int64_t i = 0; i < count; ++i)
        values[i] = static_cast<T>(args.shift + args.scale * draws[i]);
      store(values, count, out.from(first));
    });
  });
}

void CpuBackend::dropout(const DropoutArgs& args) {
  const Dropout mask(args.mask);
  const Line input = line_of(args.x);
  const Line residual = line_of(args.residual);
  const Line out = line_of(args.out);
  visit_sum_type(args.out, [&]<class T>(T) {
    const Primitives<T>& math = primitives<T>();
    parallel_chunks(args.out.numel(), [&](int64_t first, int64_t count) {
      T result[chunk_size];
      T other[chunk_size];
      load_into(input.from(first), count, result);
      if (mask.active()) {
        mask.draw_factors(0, first, count, other);
        math.apply(Formula::multiply, result, other, result, count);
      }
      if (residual) {
        math.apply(Formula::add, result, load(residual.from(first), count, other), result, count);
      }
      store(result, count, out.from(first));
    });
  });
}

}  // namespace weft::cpu
