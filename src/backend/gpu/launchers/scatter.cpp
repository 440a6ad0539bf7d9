// Writing elements by index, without float atomics: values that may meet are sorted by their
// destination, which is stable, and each run of them is then combined in a fixed order.
#include <numeric>

#include "backend/gpu/launchers/indexed.h"
#include "core/fail.h"
#include "core/formulas.h"
#include "core/order_kernel_args.h"

namespace weft::gpu {
namespace {

constexpr int64_t combine_chunk = 16;
constexpr int64_t most_tally_slots = 4096;

/// A scatter as destination[keys[k], i…] ← values[k, i…].
struct KeyedScatter {
  Tensor destination;  // (slots, columns…)
  Tensor keys;         // (count) u32
  Tensor values;       // (count, columns…)
};

/// The view at index 0 of the axes that are not listed, with at least one axis.
Tensor only_axes(const Tensor& x, const Shape& axes) {
  Shape shape;
  Shape strides;
  for (const int64_t axis : axes) {
    shape.push_back(x.size(static_cast<int>(axis)));
    strides.push_back(x.stride(static_cast<int>(axis)));
  }
  return axes.rank() > 0 ? view::strided(x, shape, strides, x.offset())
                         : view::strided(x, {1}, {0}, x.offset());
}

/// Slots are `unit` elements apart.
Tensor find_keys(Context& context, IndexedElements chosen, int64_t unit, int64_t slots,
                 bool skips_outside) {
  constexpr const char* step_names[] = {"step0", "step1", "step2", "step3",
                                        "step4", "step5", "step6", "step7"};
  Tensor keys = Tensor::empty(chosen.indices.shape(), DType::u32, chosen.indices.device());
  const std::string axes = axis_letters(keys.rank());
  in_pieces(context, {{&keys, axes}, {&chosen.indices, axes}}, axes, [&](const Origin& origin) {
    Launch launch(context, "scatter_keys");
    int64_t first_slot = 0;
    for (int axis = 0; axis < keys.rank(); ++axis) {
      const int64_t step = chosen.first.stride(axis) / unit;
      launch.integer(step_names[axis], step);
      first_slot += origin[axes[axis]] * step;
    }
    launch.input("indices", chosen.indices, quads)
        .output("keys", keys, quads)
        .integer("first_slot", first_slot)
        .integer("slots", slots)
        .integer("entries", chosen.size)
        .integer("entry_step", chosen.stride / unit)
        .integer("skips_outside", skips_outside ? 1 : 0);
    run_by_elements(launch, keys.shape(), 4);
  });
  return view::reshape(keys, {keys.numel()});
}

/// Axes along which the index stays and the destination moves are columns, which need no keys.
KeyedScatter as_keyed(Context& context, const IndexedPair& pair, bool skips_outside) {
  const auto& [first, indices, size, stride] = pair.indexed;
  Shape key_axes;
  Shape column_axes;
  int64_t unit = size > 1 ? stride : 0;
  for (int axis = 0; axis < first.rank(); ++axis) {
    const bool is_column = indices.stride(axis) == 0 && first.stride(axis) != 0;
    (is_column ? column_axes : key_axes).push_back(axis);
    if (!is_column && first.size(axis) > 1) unit = std::gcd(unit, first.stride(axis));
  }
  unit = std::max<int64_t>(unit, 1);
  const IndexedElements chosen = {only_axes(first, key_axes), only_axes(indices, key_axes), size,
                                  stride};
  const int64_t slots = ((size - 1) * stride + view::extent(chosen.first) - 1) / unit + 1;
  if (slots > INT32_MAX) {
    fail<UnsupportedError>("scatter", "the indices range over {} places, more than i32 counts",
                           slots);
  }

  KeyedScatter keyed{.destination = with_entries(only_axes(first, column_axes), slots, unit),
                     .keys = find_keys(context, chosen, unit, slots, skips_outside)};
  Shape order = key_axes;
  for (const int64_t axis : column_axes) order.push_back(axis);
  Shape shape = keyed.destination.shape();
  shape[0] = keyed.keys.numel();
  keyed.values = view::reshape(view::permute(pair.plain, order), shape);
  return keyed;
}

/// One piece of a keyed scatter, whose destination starts at `first_slot`.
class Scatterer {
 public:
  Scatterer(Context& context, const KeyedScatter& piece, int64_t first_slot)
      : context_(context), piece_(piece), first_slot_(first_slot) {}

  void sort_keys(int64_t all_slots) {
    const Shape row = {1, count()};
    const SortArgs args = {.x = view::reshape(piece_.keys, row),
                           .values = temporary(row, DType::u32),
                           .indices = temporary(row, DType::i32),
                           .key_bits = 64 - std::countl_zero(static_cast<uint64_t>(all_slots))};
    sort(context_, args);
    piece_.keys = view::select(args.values, 0, 0);
    order_ = view::select(args.indices, 0, 0);
  }

  void write() const {
    Launch launch = start("scatter_write");
    launch.input("keys", piece_.keys)
        .input("order", order_)
        .input("values", piece_.values, quads)
        .output("destination", piece_.destination, quads);
    run_by_elements(launch, piece_.values.shape(), 4);
  }

  void combine(Combine how) {
    const char* const symbol = how == Combine::sum    ? "+"
                               : how == Combine::prod ? "*"
                               : how == Combine::max  ? ">"
                                                      : "<";
    do {
      Shape shape = piece_.values.shape();
      shape[0] = ceil_div(count(), combine_chunk);
      const Tensor carried = temporary(shape, piece_.values.dtype());
      const Tensor carried_keys = temporary({shape[0]}, DType::u32);
      Launch launch = start("scatter_combine");
      launch.input("keys", piece_.keys)
          .input("order", order_)
          .input("values", piece_.values)
          .output("destination", piece_.destination)
          .output("carried", carried)
          .output("carried_keys", carried_keys)
          .define("T", std::string(to_string(carried.dtype())))
          .define("OP", symbol)
          .define("CHUNK", combine_chunk);
      run_by_elements(launch, shape, 1);
      piece_.keys = carried_keys;
      piece_.values = carried;
      order_ = {};
    } while (count() > 1);
  }

  bool can_tally() const {
    return is_integer(piece_.values.dtype()) && piece_.values.numel() == count() &&
           slots() <= std::min(most_tally_slots, count());
  }

  void tally() const {
    const DType dtype = piece_.values.dtype();
    const auto most_rows = static_cast<int64_t>(context_.binding_bytes()) / (8 * slots());
    const int64_t rows = std::min({ceil_div(count(), 16384), 8 * groups_to_fill_gpu, most_rows});
    const Tensor tallies = temporary({rows, slots()}, dtype);
    start("scatter_tally")
        .input("keys", piece_.keys, quads)
        .input("values", view::reshape(piece_.values, {count()}), quads)
        .output("tallies", tallies)
        .define("SLOTS", slots() <= 512 ? 512 : most_tally_slots)
        .run(rows);
    const Tensor sums = temporary({1, slots()}, dtype);
    reduce(context_, {Reduction::sum, view::unsqueeze(tallies, 0), sums});
    const Operand addends[] = {view::reshape(piece_.destination, sums.shape()), sums};
    elementwise(context_, Formula::add, addends, dtype, addends[0].tensor);
  }

 private:
  int64_t count() const { return piece_.keys.numel(); }
  int64_t slots() const { return piece_.destination.size(0); }
  Tensor temporary(const Shape& shape, DType dtype) const {
    return Tensor::empty(shape, dtype, piece_.keys.device());
  }
  Launch start(const char* kernel) const {
    Launch launch(context_, kernel);
    launch.integer("count", count()).integer("first_slot", first_slot_).integer("slots", slots());
    return launch;
  }

  Context& context_;
  KeyedScatter piece_;
  int64_t first_slot_;
  Tensor order_;  // of the values, once the keys are sorted
};

}  // namespace

void scatter(Context& context, const ScatterArgs& args) {
  const bool replaces = args.combine == Combine::replace;
  if (!replaces) require_dtype("scatter", args.values.dtype(), args.values.device());
  IndexedPair pair{args.destination, args.values};
  replaces ? pair.use_words() : pair.merge_axes();
  KeyedScatter keyed = as_keyed(context, pair, args.skips_outside);
  const int64_t slots = keyed.destination.size(0);
  // Threads that write the same values may race.
  const bool sorts = !args.distinct && !(replaces && keyed.values.stride(0) == 0);
  // What is carried must fit a binding wherever the values do.
  if (!replaces && keyed.values.numel() / combine_chunk > view::extent(keyed.values) &&
      keyed.values.numel() > keyed.keys.numel()) {
    keyed.values = view::contiguous(keyed.values);
  }

  const std::string columns = axis_letters(keyed.values.rank() - 1);
  const std::string value_axes = 'k' + columns;
  const std::string destination_axes = 'v' + columns;
  const std::vector<Labelled> tensors = {
      {&keyed.keys, "k"}, {&keyed.values, value_axes}, {&keyed.destination, destination_axes}};
  in_pieces(context, tensors, "kv" + columns, [&](const Origin& origin) {
    Scatterer piece(context, keyed, origin['v']);
    if (args.combine == Combine::sum && piece.can_tally()) return piece.tally();
    if (sorts && keyed.keys.numel() > 1) piece.sort_keys(slots);
    replaces ? piece.write() : piece.combine(args.combine);
  });
}

}  // namespace weft::gpu
