// The walk over indexed elements that gather and scatter share.
#pragma once

#include <algorithm>
#include <array>

#include "core/index_kernel_args.h"
#include "core/storage.h"
#include "core/view.h"

namespace weft::cpu {

/// An element that is moved without being looked at.
template <size_t bytes>
struct RawElement {
  std::byte data[bytes];
};

/// Calls visit(RawElement<…>()) for the size of the dtype.
template <class Visit>
void visit_raw_element(DType dtype, const Visit& visit) {
  switch (byte_size(dtype)) {
    case 1:
      return visit(RawElement<1>{});
    case 2:
      return visit(RawElement<2>{});
    case 4:
      return visit(RawElement<4>{});
    case 8:
      return visit(RawElement<8>{});
    default:
      return visit(RawElement<16>{});
  }
}

/// Indexed elements beside a plain tensor of their shape, as runs along the last axis.
class IndexedRuns {
 public:
  /// In elements: of the plain tensor, of what index 0 chooses, and of the indices.
  struct Offsets {
    int64_t plain = 0, first = 0, index = 0;

    void add(const Offsets& steps, int64_t times) {
      plain += steps.plain * times;
      first += steps.first * times;
      index += steps.index * times;
    }
  };

  IndexedRuns(const Tensor& plain, const IndexedElements& indexed) {
    Tensor views[] = {plain, indexed.first, indexed.indices};
    view::merge_axes(views);
    rank_ = views[0].rank();
    for (int axis = 0; axis < rank_; ++axis) {
      sizes_[axis] = views[0].size(axis);
      steps_[axis] = {views[0].stride(axis), views[1].stride(axis), views[2].stride(axis)};
    }
  }

  /// From one element of a run to the next.
  Offsets steps() const { return steps_[rank_ - 1]; }
  /// The length of the row-major stretches between which no element is chosen twice.
  int64_t independent_length() const {
    int64_t length = 1;
    bool repeats = false;
    for (int axis = 0; axis < rank_; ++axis) {
      repeats = repeats || steps_[axis].first == 0;
      if (repeats) length *= sizes_[axis];
    }
    return length;
  }

  /// Calls run(offsets, count) over the positions from `begin` to `end`, in row-major order.
  template <class Run>
  void walk(int64_t begin, int64_t end, const Run& run) const {
    const int last = rank_ - 1;
    std::array<int64_t, Shape::max_rank> place{};
    Offsets at;
    int64_t rest = begin;
    for (int axis = last; axis >= 0; --axis) {
      place[axis] = rest % sizes_[axis];
      rest /= sizes_[axis];
      at.add(steps_[axis], place[axis]);
    }
    while (begin < end) {
      const int64_t count = std::min(end - begin, sizes_[last] - place[last]);
      run(at, count);
      begin += count;
      at.add(steps_[last], -place[last]);
      place[last] = 0;
      for (int axis = last - 1; axis >= 0; --axis) {
        at.add(steps_[axis], 1);
        if (++place[axis] < sizes_[axis]) break;
        at.add(steps_[axis], -sizes_[axis]);
        place[axis] = 0;
      }
    }
  }

 private:
  int rank_;
  std::array<int64_t, Shape::max_rank> sizes_{};
  std::array<Offsets, Shape::max_rank> steps_;
};

inline int64_t bounded_index(int64_t index, int64_t size) {
  if (static_cast<uint64_t>(index) < static_cast<uint64_t>(size)) return index;
  return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size - 1);
}

}  // namespace weft::cpu
