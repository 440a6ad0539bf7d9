// Elementwise formulas and copies, over any strides.
#include <array>
#include <cstddef>
#include <cstring>

#include "backend/cpu/block.h"
#include "backend/cpu/byte_formulas.h"
#include "backend/cpu/complex.h"
#include "backend/cpu/cpu_backend.h"
#include "core/complex_formulas.h"

namespace weft::cpu {
namespace {

constexpr int max_inputs = 3;
constexpr int output = max_inputs;  // its place among the views
using Lines = std::array<Line, max_inputs + 1>;

struct Axis {
  int64_t size = 1;
  std::array<int64_t, max_inputs + 1> strides{};
};

// The form of a plain number that loses least on its way to `compute`.
Line line_of_number(const Operand& operand, DType compute) {
  Line line = line_of(&operand.number);
  if (operand.is_complex) {
    static_assert(offsetof(Operand, imaginary) == offsetof(Operand, number) + sizeof(double));
    return {line.data, DType::c128, 2 * sizeof(double)};
  }
  const bool wide = compute == DType::i64 || compute == DType::u64;
  const bool rounded = operand.is_integer && std::abs(operand.number) >= 0x1p53;
  return wide && rounded ? line_of(&operand.integer_bits) : line;
}

// The views of one op over shared axes: innermost first, in the order of the output's memory, and
// merged where all the views allow. A plain number is a view that never moves.
class Walk {
 public:
  Walk(std::span<const Operand> inputs, DType compute, const Tensor& out) {
    std::array<const Tensor*, max_inputs + 1> views{};
    views[output] = &out;
    origins_[output] = line_of(out);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Operand& input = inputs[i];
      if (input.tensor.defined()) views[i] = &input.tensor;
      origins_[i] = views[i] != nullptr ? line_of(input.tensor) : line_of_number(input, compute);
    }
    for (int index = out.rank() - 1; index >= 0; --index) {
      Axis axis{out.size(index)};
      for (int i = 0; i <= output; ++i) axis.strides[i] = views[i] ? views[i]->stride(index) : 0;
      if (axis.size != 1) insert(axis);
    }
    merge();
  }

  const Axis& axis(int index) const { return axes_[index]; }
  void swap_axes(int first, int second) { std::swap(axes_[first], axes_[second]); }

  // The first axis that `matches`, or 0.
  template <class Matches>
  int find_axis(const Matches& matches) const {
    for (int index = 0; index < rank_; ++index) {
      if (matches(axes_[index])) return index;
    }
    return 0;
  }

  // How many positions the axes from `first` outwards have.
  int64_t positions(int first) const {
    int64_t count = 1;
    for (int index = first; index < rank_; ++index) count *= axes_[index].size;
    return count;
  }

  // The lines along axis 0 at one of those positions.
  Lines lines(int first, int64_t position) const {
    Lines result = origins_;
    for (int index = first; position > 0; ++index) {
      const Axis& axis = axes_[index];
      const int64_t outer = position < axis.size ? 0 : position / axis.size;
      for (int i = 0; i <= output; ++i) {
        result[i] = result[i].shifted((position - outer * axis.size) * axis.strides[i]);
      }
      position = outer;
    }
    for (int i = 0; i <= output; ++i) result[i].stride = axes_[0].strides[i];
    return result;
  }

 private:
  void insert(const Axis& axis) {
    int place = rank_++;
    for (; place > 0 && axes_[place - 1].strides[output] > axis.strides[output]; --place) {
      axes_[place] = axes_[place - 1];
    }
    axes_[place] = axis;
  }

  void merge() {
    int last = 0;
    for (int index = 1; index < rank_; ++index) {
      bool continues = true;
      for (int i = 0; i <= output; ++i) {
        continues &= axes_[index].strides[i] == axes_[last].strides[i] * axes_[last].size;
      }
      if (continues) {
        axes_[last].size *= axes_[index].size;
      } else {
        axes_[++last] = axes_[index];
      }
    }
    rank_ = last + 1;
  }

  Lines origins_;
  std::array<Axis, Shape::max_rank> axes_;
  int rank_ = 0;
};

// Calls visit(lines, count) for pieces of at most chunk_size elements. Each thread's share gets a
// visitor of its own, from make_visitor.
template <class MakeVisitor>
void for_each_piece(Walk walk, const MakeVisitor& make_visitor) {
  // Along a very short axis, the work of starting each piece would dominate.
  walk.swap_axes(0, walk.find_axis([](const Axis& axis) { return axis.size >= 8; }));
  const int64_t length = walk.axis(0).size;
  const int64_t pieces = ceil_div(length, chunk_size);
  const int64_t cost = std::min(length, chunk_size);
  parallel_ranges(walk.positions(1) * pieces, cost, [&](int64_t begin, int64_t end) {
    auto visit = make_visitor();
    int64_t position = begin / pieces;
    int64_t start = begin % pieces * chunk_size;
    for (int64_t piece = begin; piece < end; ++piece) {
      Lines lines = walk.lines(1, position);
      for (Line& line : lines) line = line.from(start);
      visit(lines, std::min(chunk_size, length - start));
      start += chunk_size;
      if (start >= length) {
        start = 0;
        ++position;
      }
    }
  });
}

template <class T>
class FormulaVisitor {
 public:
  // Without a loop, the first input is the result.
  explicit FormulaVisitor(FormulaLoop<T> loop) : loop_(loop) {}

  void operator()(const Lines& lines, int64_t count) {
    const T* result = input(0, lines[0], count);
    if (loop_ != nullptr) {
      T* const staged = staging(lines[output], buffer(output));
      loop_(result, input(1, lines[1], count), input(2, lines[2], count), staged, count);
      result = staged;
    }
    store(result, count, lines[output]);
  }

 private:
  struct Held {
    const std::byte* source = nullptr;
    int64_t count = 0;
  };

  T* buffer(int index) const { return buffers_.data() + index * chunk_size; }

  // A number or a broadcast row is converted once, not for every piece.
  const T* input(int index, const Line& line, int64_t count) {
    if (!line || line.is_array_of<T>()) return line.as<T>();
    Held& held = held_[index];
    if (held.source != line.data || held.count < count) load_into(line, count, buffer(index));
    held = {line.data, count};
    return buffer(index);
  }

  FormulaLoop<T> loop_;
  Scratch<T> buffers_{(max_inputs + 1) * chunk_size};
  std::array<Held, max_inputs> held_;
};

template <size_t item_bytes>
void copy_items(const Line source, const Line destination, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(destination.data + i * destination.stride * item_bytes,
                source.data + i * source.stride * item_bytes, item_bytes);
  }
}

void copy_bits(const Line& source, const Line& destination, int64_t count) {
  if (source.stride == 1 && destination.stride == 1) {
    std::memmove(destination.data, source.data, count * source.item_bytes);
    return;
  }
  if (source.item_bytes == 1) return copy_items<1>(source, destination, count);
  if (source.item_bytes == 2) return copy_items<2>(source, destination, count);
  if (source.item_bytes == 4) return copy_items<4>(source, destination, count);
  if (source.item_bytes == 8) return copy_items<8>(source, destination, count);
  copy_items<16>(source, destination, count);
}

// A copy whose source is dense along axis 1, and destination along axis 0. Square tiles use whole
// cache lines of both.
void copy_transposing(const Walk& walk, bool keep_bits) {
  constexpr int64_t tile = 256;
  const Axis& across = walk.axis(0);
  const Axis& down = walk.axis(1);
  const int64_t tiles_across = ceil_div(across.size, tile);
  const int64_t tiles = tiles_across * ceil_div(down.size, tile);
  parallel_ranges(
      walk.positions(2) * tiles, std::min(tile, across.size) * std::min(tile, down.size),
      [&](int64_t begin, int64_t end) {
        const Block<float> block(tile, tile);
        for (int64_t index = begin; index < end; ++index) {
          const Lines lines = walk.lines(2, index / tiles);
          const int64_t top = index % tiles / tiles_across * tile;
          const int64_t left = index % tiles_across * tile;
          const int64_t rows = std::min(tile, down.size - top);
          const int64_t columns = std::min(tile, across.size - left);
          const Matrix source = Matrix{lines[0], down.strides[0]}.from(top, left);
          const Matrix destination = Matrix{lines[output], down.strides[output]}.from(top, left);
          if (keep_bits) {
            for (int64_t i = 0; i < rows; ++i)
              copy_bits(source.row(i), destination.row(i), columns);
          } else {
            block.pack(source, rows, columns);
            block.unpack(rows, columns, destination);
          }
        }
      });
}

}  // namespace

void CpuBackend::elementwise(Formula formula, std::span<const Operand> inputs, DType compute,
                             const Tensor& out) {
  if (elementwise_on_bytes(formula, inputs, out)) return;
  compute = complex_compute(formula, inputs, compute, out.dtype()).value_or(compute);
  Walk walk(inputs, compute, out);
  if (formula == Formula::copy && inputs[0].tensor.defined()) {
    const bool same_dtype = inputs[0].tensor.dtype() == out.dtype();
    const int dense = walk.find_axis([](const Axis& axis) { return axis.strides[0] == 1; });
    const bool transposes = dense > 0 && std::min(walk.axis(0).size, walk.axis(dense).size) >= 8;
    if (transposes && (same_dtype || compute == DType::f32)) {
      walk.swap_axes(1, dense);
      // f32 passes through a block unchanged, and faster.
      return copy_transposing(walk, same_dtype && out.dtype() != DType::f32);
    }
    if (same_dtype) {
      return for_each_piece(walk, [] {
        return [](const Lines& lines, int64_t count) { copy_bits(lines[0], lines[output], count); };
      });
    }
  }
  const auto run = [&]<class T>(FormulaLoop<T> (*choose)(Formula)) {
    const FormulaLoop<T> loop = formula == Formula::copy ? nullptr : choose(formula);
    for_each_piece(walk, [loop] { return FormulaVisitor<T>(loop); });
  };
  if (compute == DType::c64) return run(complex_formula<float>);
  if (compute == DType::c128) return run(complex_formula<double>);
  visit_compute_type(compute, [&]<class T>(T) { run(fastest_formula<T>); });
}

void CpuBackend::arange(double start, double step, const Tensor& out) {
  const Line line = line_of(out);
  parallel_chunks(out.numel(), [&](int64_t first, int64_t count) {
    double values[chunk_size];
    for (int64_t i = 0; i < count; ++i) values[i] = start + static_cast<double>(first + i) * step;
    store(values, count, line.from(first));
  });
}

}  // namespace weft::cpu
