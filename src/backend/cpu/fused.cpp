// Several formulas in one pass, a piece at a time, so that their temporaries stay in cache.
#include <algorithm>

#include "backend/cpu/convert.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/formulas/loops.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/thread_pool.h"
#include "core/program_kernel_args.h"
#include "core/view.h"

namespace weft::cpu {
namespace {

constexpr int64_t fused_piece = 512;
constexpr int64_t piece_bytes = 8 * fused_piece;
constexpr int conversion_buffers = 4;

/// A step whose operands and result are places in a table of lines.
struct LineStep {
  void (*run)(const LineStep& step, const Line* lines, int64_t count, std::byte* buffers);
  void (*loop)();  // a FormulaLoop of run's type; null for a copy
  std::vector<int> sources;
  int result;
};

template <class T>
void run_line_step(const LineStep& step, const Line* lines, int64_t count, std::byte* buffers) {
  const auto buffer = [&](size_t i) { return reinterpret_cast<T*>(buffers + i * piece_bytes); };
  const T* values[3] = {};
  for (size_t i = 0; i < step.sources.size(); ++i) {
    values[i] = load(lines[step.sources[i]], count, buffer(i));
  }
  const Line& result = lines[step.result];
  if (step.loop == nullptr) return store(values[0], count, result);
  T* const staged = staging(result, buffer(3));
  reinterpret_cast<FormulaLoop<T>>(step.loop)(values[0], values[1], values[2], staged, count);
  store(staged, count, result);
}

/// The table of lines holds the views, and then the rows of numbers and the temporaries.
class FusedPass {
 public:
  explicit FusedPass(const FusedArgs& args) {
    FusedViews tensors(args.steps);
    arrange(std::move(tensors.views));
    std::vector<size_t> last_use(args.steps.size());
    for (size_t i = 0; i < args.steps.size(); ++i) {
      for (const FusedStep::Source& source : args.steps[i].sources) {
        if (source.step >= 0) last_use[source.step] = i;
      }
    }
    int outputs = 0;
    for (size_t i = 0; i < args.steps.size(); ++i) {
      const FusedStep& step = args.steps[i];
      LineStep planned{};
      for (size_t k = 0; k < step.sources.size(); ++k) {
        const FusedStep::Source& source = step.sources[k];
        int place = source.step >= 0 ? steps_[source.step].result : tensors.places[i][k];
        if (place < 0) place = add_number(source.operand, step.compute);
        planned.sources.push_back(place);
      }
      planned.result = step.out.defined() ? outputs++ : add_temporary(step.dtype, i, last_use[i]);
      visit_compute_type(step.compute, [&]<class T>(T) {
        planned.run = run_line_step<T>;
        if (step.formula == Formula::copy) return;
        planned.loop = reinterpret_cast<void (*)()>(fastest_formula<T>(step.formula));
      });
      steps_.push_back(std::move(planned));
    }
  }

  void run() const {
    const int64_t length = views_[0].size(-1);
    const int64_t pieces = ceil_div(length, fused_piece);
    const int64_t cost = std::min(length, fused_piece) * std::ssize(steps_);
    parallel_ranges(views_[0].numel() / length * pieces, cost, [&](int64_t begin, int64_t end) {
      const Scratch<std::byte> buffers((conversion_buffers + std::ssize(busy_until_)) *
                                       piece_bytes);
      std::vector<Line> lines = lines_;
      for (const auto& [place, buffer] : temporaries_) {
        lines[place].data = buffers.data() + (conversion_buffers + buffer) * piece_bytes;
      }
      for (int64_t piece = begin; piece < end; ++piece) {
        const int64_t start = piece % pieces * fused_piece;
        point_at(piece / pieces, start, lines);
        for (const LineStep& step : steps_) {
          step.run(step, lines.data(), std::min(fused_piece, length - start), buffers.data());
        }
      }
    });
  }

 private:
  void arrange(std::vector<Tensor> views) {
    view::merge_axes(views);
    // Along a very short axis, the work of starting each piece would dominate.
    int along = views[0].rank() - 1;
    while (along > 0 && views[0].size(along) < 8) --along;
    for (const Tensor& x : views) {
      views_.push_back(view::transpose(x, along, -1));
      lines_.push_back(line_of(views_.back()));
    }
  }

  int add_line(const Line& line) {
    lines_.push_back(line);
    return static_cast<int>(lines_.size()) - 1;
  }

  int add_number(const Operand& number, DType compute) {
    const Tensor& row = numbers_.emplace_back(Tensor::empty({fused_piece}, compute));
    backend_of(row).elementwise(Formula::copy, {&number, 1}, compute, row);
    return add_line(line_of(row));
  }

  int add_temporary(DType dtype, size_t first_step, size_t last_step) {
    const auto is_free = [&](size_t until) { return until < first_step; };
    const auto buffer = std::ranges::find_if(busy_until_, is_free) - busy_until_.begin();
    if (buffer == std::ssize(busy_until_)) busy_until_.emplace_back();
    busy_until_[buffer] = last_step;
    const int place = add_line({nullptr, dtype, static_cast<int64_t>(byte_size(dtype))});
    temporaries_.emplace_back(place, buffer);
    return place;
  }

  void point_at(int64_t row, int64_t column, std::vector<Line>& lines) const {
    for (size_t i = 0; i < views_.size(); ++i) lines[i] = lines_[i].from(column);
    for (int axis = views_[0].rank() - 2; row > 0; --axis) {
      const int64_t size = views_[0].size(axis);
      for (size_t i = 0; i < views_.size(); ++i) {
        lines[i] = lines[i].shifted(row % size * views_[i].stride(axis));
      }
      row /= size;
    }
  }

  std::vector<Tensor> views_;
  std::vector<Tensor> numbers_;
  std::vector<Line> lines_;
  std::vector<std::pair<int, int64_t>> temporaries_;  // a place among the lines, and its buffer
  std::vector<size_t> busy_until_;                    // for each buffer, the last step to read it
  std::vector<LineStep> steps_;
};

}  // namespace

void CpuBackend::fused(const FusedArgs& args) { FusedPass(args).run(); }

}  // namespace weft::cpu
