// Loops that run on all the CPU's threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/rounding.h"

namespace weft::cpu {

using TaskFunction = void (*)(const void* context, int64_t index);
void run_tasks(int64_t count, TaskFunction function, const void* context);

/// Calls task(i) for every i below `count`, and rethrows the first exception. While the pool is
/// busy, as in a nested call, the caller runs all its tasks itself.
template <class Task>
void parallel_for(int64_t count, const Task& task) {
  run_tasks(
      count, [](const void* context, int64_t i) { (*static_cast<const Task*>(context))(i); },
      &task);
}

/// How many items make a task worth handing to another thread, if each touches `cost` elements.
int64_t items_per_task(int64_t count, int64_t cost);

/// Calls task(begin, end) over ranges that cover `count` items. The ranges vary with the number of
/// threads, so results must not depend on them.
template <class Task>
void parallel_ranges(int64_t count, int64_t cost, const Task& task) {
  const int64_t step = items_per_task(count, cost);
  parallel_for(ceil_div(count, step),
               [&](int64_t i) { task(i * step, std::min(count, (i + 1) * step)); });
}

/// Elements that a kernel handles at a time, so that its temporaries stay in the first-level cache.
constexpr int64_t chunk_size = 1024;

/// Calls task(start, count) for each chunk of `total` elements.
template <class Task>
void parallel_chunks(int64_t total, const Task& task) {
  parallel_ranges(ceil_div(total, chunk_size), chunk_size, [&](int64_t begin, int64_t end) {
    for (int64_t start = begin * chunk_size; start < end * chunk_size; start += chunk_size) {
      task(start, std::min(chunk_size, total - start));
    }
  });
}

}  // namespace weft::cpu
