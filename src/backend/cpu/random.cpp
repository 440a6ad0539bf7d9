// Random tensors and dropout.
#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/dropout.h"
#include "core/formulas.h"

namespace weft::cpu {

void CpuBackend::random(const RandomArgs& args) {
  const PhiloxWords key = read_key(host_pointer<uint32_t>(args.key));
  const auto draw = args.distribution == Distribution::uniform ? uniform_block : normal_block;
  const Line out = line_of(args.out);
  parallel_chunks(args.out.numel(), [&](int64_t first, int64_t count) {
    double values[chunk_size];
    for (int64_t i = 0; i < count; i += 4) {
      const std::array<float, 4> block = draw((first + i) / 4, key);
      for (int j = 0; j < 4; ++j) values[i + j] = args.shift + args.scale * block[j];
    }
    store(values, count, out.from(first));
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
