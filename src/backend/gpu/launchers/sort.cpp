// Sorting: a network in workgroup memory for short rows, and else a radix sort, a byte a pass.
#include "backend/gpu/launchers/common.h"
#include "core/order_kernel_args.h"
#include "core/storage.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

constexpr int64_t longest_short_row = 1024;
constexpr int64_t radix = 256;

/// Elements as unsigned integers of their width, and where they came from. Either may be undefined.
struct Entries {
  Tensor bits, indices;
};

Tensor as_unsigned(const Tensor& x) {
  if (!x.defined()) return x;
  TensorImpl raw = x.impl();
  const size_t bytes = byte_size(raw.dtype);
  raw.dtype = bytes == 1 ? DType::u8 : bytes == 2 ? DType::u16 : DType::u32;
  return Tensor(std::make_shared<TensorImpl>(std::move(raw)));
}

class Sorter {
 public:
  Sorter(Context& context, const SortArgs& args) : context_(context), args_(args) {
    // A software adapter gains nothing from large tiles, and compiles them very slowly.
    if (context.capabilities.adapter.kind == WEFT_ADAPTER_SOFTWARE) {
      items_ = 3;
    } else if (context.capabilities.limits().workgroup_bytes >= 32768) {
      threads_ = 256;
    }
  }

  void run() {
    Tensor x = as_unsigned(args_.x);
    Entries into = {as_unsigned(args_.values), args_.indices};
    const std::vector<Labelled> tensors = {{&x, "rn"}, {&into.bits, "rn"}, {&into.indices, "rn"}};
    in_pieces(context_, tensors, "r", [&](const Origin&) {
      x.size(1) <= longest_short_row ? sort_short(x, into) : sort_long(x, into);
    });
  }

 private:
  /// With what kernels/include/sort_key.wgsl needs.
  Launch keyed(const char* kernel, const Tensor& x) const {
    const KeyFormat format(args_.x.dtype());
    Launch launch(context_, kernel);
    launch.define("FLOAT_KEYS", is_floating(args_.x.dtype()))
        .integer("sign", static_cast<int64_t>(format.sign))
        .integer("largest_magnitude", static_cast<int64_t>(format.largest_magnitude))
        .integer("flip", args_.descending ? -1 : 0)
        .integer("n", x.size(1))
        .sizes(x.shape());
    return launch;
  }

  void sort_short(const Tensor& x, const Entries& into) const {
    const int64_t width = power_of_two(x.size(1), 1, longest_short_row);
    keyed("sort_short", x)
        .input("x", x)
        .output("values", into.bits)
        .output("indices", into.indices)
        .integer("rows", x.size(0))
        .integer("width", width)
        .run(ceil_div(x.size(0) * width, longest_short_row));
  }

  void sort_long(const Tensor& x, const Entries& into) const {
    const int64_t passes = args_.key_bits > 0 ? ceil_div(args_.key_bits, 8)
                                              : static_cast<int64_t>(byte_size(x.dtype()));
    Entries from = {x};
    for (int64_t pass = 0; pass < passes; ++pass) {
      Entries next = into;
      if (pass + 1 < passes) {
        next.bits = Tensor::empty(x.shape(), DType::u32, x.device());
        if (into.indices.defined()) next.indices = Tensor::empty(x.shape(), DType::i32, x.device());
      }
      deal(from, next, 8 * pass);
      from = std::move(next);
    }
  }

  /// The smallest part is one tile. Neighbouring workgroups then write neighbouring places at about
  /// the same time, which the cache joins.
  int64_t part_size() const {
    const int64_t tile = threads_ * items_;
    // The counts of all of a row's parts must fit a binding, with room for the pieces' short parts.
    const auto most_parts = static_cast<int64_t>(context_.binding_bytes() / (2 * 4 * radix));
    return tile * ceil_div(args_.x.size(1), tile * most_parts);
  }

  void deal(Entries from, Entries into, int64_t shift) const {
    const std::vector<Labelled> sources = {{&from.bits, "rn"}, {&from.indices, "rn"}};
    const std::vector<Labelled> targets = {{&into.bits, "rm"}, {&into.indices, "rm"}};
    std::vector<Labelled> both = sources;
    both.insert(both.end(), targets.begin(), targets.end());
    in_pieces(context_, both, "r", [&](const Origin&) {
      // Every piece of a row gets parts of its own. Returns the count of all of them.
      const auto over_pieces = [&](const auto& visit) {
        int64_t done = 0;
        in_pieces(context_, sources, "n", [&](const Origin& origin) {
          const int64_t parts = ceil_div(from.bits.size(1), part_size());
          visit(origin['n'], done, parts);
          done += parts;
        });
        return done;
      };
      const auto over_parts = [&](const char* kernel, int64_t first_part, int64_t parts) {
        Launch launch = keyed(kernel, from.bits);
        launch.integer("shift", shift)
            .integer("first_part", first_part)
            .integer("parts", parts)
            .integer("part_size", part_size());
        return launch;
      };

      const int64_t rows = from.bits.size(0);
      const int64_t all_parts = over_pieces([](int64_t, int64_t, int64_t) {});
      const Tensor counts = Tensor::empty({rows, radix, all_parts}, DType::u32, args_.x.device());
      over_pieces([&](int64_t, int64_t first_part, int64_t parts) {
        over_parts("sort_count", first_part, parts)
            .input("x", from.bits, quads)
            .output("counts", counts)
            .run(rows * parts);
      });
      const Tensor ends = Tensor::empty({rows, radix * all_parts, 1}, DType::u32, counts.device());
      scan(context_, {Running::sum, view::reshape(counts, ends.shape()), ends});

      over_pieces([&](int64_t first_index, int64_t first_part, int64_t parts) {
        in_pieces(context_, targets, "m", [&](const Origin& window) {
          over_parts("sort_deal", first_part, parts)
              .input("x", from.bits)
              .input("x_indices", from.indices)
              .input("ends", view::select(ends, 2, 0))
              .output("values", into.bits)
              .output("indices", into.indices)
              .define("THREADS", threads_)
              .define("ITEMS", items_)
              .integer("all_parts", all_parts)
              .integer("first_index", first_index)
              .integer("first_place", window['m'])
              .integer("places", (into.bits.defined() ? into.bits : into.indices).size(1))
              .run(rows * parts);
        });
      });
    });
  }

  Context& context_;
  const SortArgs& args_;
  int64_t threads_ = 128;  // of sort_deal, which takes 64 bytes of workgroup memory for each
  int64_t items_ = 16;
};

}  // namespace

void sort(Context& context, const SortArgs& args) {
  if (byte_size(args.x.dtype()) > 1) require_dtype("sort", args.x.dtype(), args.x.device());
  Sorter(context, args).run();
}

}  // namespace weft::gpu
