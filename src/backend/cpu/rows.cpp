// Reading and updating the rows of a table by their ids.
#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/quantized.h"

namespace weft::cpu {
namespace {

// out = a + b, through two rows of `work`.
template <class T>
void add_lines(const Line& a, const Line& b, const Line& out, int64_t n, const Block<T>& work) {
  T* const sum = staging(out, work.row(0));
  fastest_formula<T>(Formula::add)(load(a, n, work.row(0)), load(b, n, work.row(1)), nullptr, sum,
                                   n);
  store(sum, n, out);
}

template <class T>
void run_gather_rows(const GatherRowsArgs& args) {
  const int64_t last = args.table.size(0) - 1;
  const int64_t n = args.table.size(1);
  const bool is_packed = is_quantized(args.table.dtype());
  const Matrix table = matrix_of(args.table);
  const Matrix addend = matrix_of(args.addend);
  const Matrix out = matrix_of(args.out);
  const int32_t* const ids = host_pointer<int32_t>(args.ids);
  parallel_ranges(args.ids.numel(), n, [&](int64_t begin, int64_t end) {
    const Block<T> work(2, n);
    const Scratch<float> unpacked(n);
    for (int64_t i = begin; i < end; ++i) {
      const int64_t id = std::clamp<int64_t>(ids[i], 0, last);
      if (is_packed)
        QuantizedRows::of(args.table, n).from(id, 0).dequantize(1, n, unpacked.data(), 0);
      const Line row = is_packed ? line_of(unpacked.data()) : table.row(id);
      if (addend) {
        add_lines(row, addend.row(i), out.row(i), n, work);
      } else {
        store(load(row, n, work.row(0)), n, out.row(i));
      }
    }
  });
}

// Each task owns the table's rows with one remainder, so every row's sum runs in the ids' order.
template <class T>
void run_scatter_add_rows(const ScatterAddRowsArgs& args) {
  const int64_t count = args.ids.numel();
  const int64_t table_rows = args.table.size(0);
  const int64_t n = args.table.size(1);
  const Matrix rows = matrix_of(args.rows);
  const Matrix table = matrix_of(args.table);
  const int32_t* const ids = host_pointer<int32_t>(args.ids);
  const int64_t owners =
      std::min<int64_t>(cpu_threads(), ceil_div(count, items_per_task(count, n)));
  parallel_for(owners, [&](int64_t owner) {
    const Block<T> work(2, n);
    for (int64_t i = 0; i < count; ++i) {
      if (ids[i] < 0 || ids[i] >= table_rows || ids[i] % owners != owner) continue;
      add_lines(table.row(ids[i]), rows.row(i), table.row(ids[i]), n, work);
    }
  });
}

}  // namespace

void CpuBackend::gather_rows(const GatherRowsArgs& args) {
  visit_compute_type(compute_dtype(args.out.dtype()),
                     [&]<class T>(T) { run_gather_rows<T>(args); });
}

void CpuBackend::scatter_add_rows(const ScatterAddRowsArgs& args) {
  visit_compute_type(compute_dtype(args.table.dtype()),
                     [&]<class T>(T) { run_scatter_add_rows<T>(args); });
}

}  // namespace weft::cpu
