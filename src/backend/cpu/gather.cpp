// Reading elements by index.
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/indexed_runs.h"
#include "backend/cpu/thread_pool.h"

namespace weft::cpu {
namespace {

template <class T>
void gather_elements(const GatherArgs& args) {
  const IndexedRuns runs(args.out, args.source);
  const auto copy_run =
      [out = host_pointer<T>(args.out), first = host_pointer<const T>(args.source.first),
       indices = host_pointer<const int32_t>(args.source.indices), size = args.source.size,
       stride = args.source.stride, steps = runs.steps()](IndexedRuns::Offsets at, int64_t count) {
        T* __restrict const to = out + at.plain;
        const T* const from = first + at.first;
        const int32_t* const index = indices + at.index;
        if (steps.index == 0 && steps.first == 1) {
          std::copy_n(from + bounded_index(*index, size) * stride, count, to);
          return;
        }
        for (int64_t i = 0; i < count; ++i) {
          to[i] = from[i * steps.first + bounded_index(index[i * steps.index], size) * stride];
        }
      };
  parallel_ranges(args.out.numel(), 1,
                  [&](int64_t begin, int64_t end) { runs.walk(begin, end, copy_run); });
}

}  // namespace

void CpuBackend::gather(const GatherArgs& args) {
  visit_raw_element(args.out.dtype(), [&]<class T>(T) { gather_elements<T>(args); });
}

}  // namespace weft::cpu
