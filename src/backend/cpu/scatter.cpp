// Writing elements by index. Values that may meet are combined by one thread, in order.
#include <cmath>
#include <functional>

#include "backend/cpu/convert.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/indexed_runs.h"
#include "backend/cpu/thread_pool.h"

namespace weft::cpu {
namespace {

template <class T, class Merge>
void scatter_elements(const ScatterArgs& args, Merge merge) {
  const IndexedElements& destination = args.destination;
  const IndexedRuns runs(args.values, destination);
  const auto merge_run = [merge, values = host_pointer<const T>(args.values),
                          first = host_pointer<T>(destination.first),
                          indices = host_pointer<const int32_t>(destination.indices),
                          size = destination.size, stride = destination.stride,
                          skips = args.skips_outside,
                          steps = runs.steps()](IndexedRuns::Offsets at, int64_t count) {
    for (int64_t i = 0; i < count; ++i, at.add(steps, 1)) {
      const int64_t index = indices[at.index];
      const int64_t bounded = bounded_index(index, size);
      if (bounded != index && skips) continue;
      T& target = first[at.first + bounded * stride];
      target = merge(target, values[at.plain]);
    }
  };
  const int64_t length = args.distinct ? 1 : runs.independent_length();
  parallel_ranges(args.values.numel() / length, length, [&](int64_t begin, int64_t end) {
    runs.walk(begin * length, end * length, merge_run);
  });
}

template <class T>
void scatter_numbers(const ScatterArgs& args) {
  // Integers wrap.
  using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                               std::type_identity<T>>::type;
  if (args.combine == Combine::sum) {
    scatter_elements<Wrapping>(args, std::plus<Wrapping>());
  } else if (args.combine == Combine::prod) {
    scatter_elements<Wrapping>(args, std::multiplies<Wrapping>());
  } else {
    scatter_elements<T>(args, [largest = args.combine == Combine::max](T old, T value) {
      return std::isnan(value) ? value : largest ? std::max(old, value) : std::min(old, value);
    });
  }
}

}  // namespace

void CpuBackend::scatter(const ScatterArgs& args) {
  if (args.combine == Combine::replace) {
    visit_raw_element(args.values.dtype(), [&]<class T>(T) {
      scatter_elements<T>(args, [](const T&, const T& value) { return value; });
    });
  } else {
    visit_compute_type(args.values.dtype(), [&]<class T>(T) { scatter_numbers<T>(args); });
  }
}

}  // namespace weft::cpu
