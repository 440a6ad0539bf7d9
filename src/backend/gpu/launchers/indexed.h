// What the launchers of gather and scatter share.
#pragma once

#include <string>

#include "backend/gpu/launchers/elements.h"
#include "core/index_kernel_args.h"
#include "core/view.h"

namespace weft::gpu {

/// Indexed elements and a plain tensor of their shape, in as few axes as their strides allow.
struct IndexedPair {
  IndexedElements indexed;
  Tensor plain;

  void merge_axes() {
    Tensor views[] = {plain, indexed.first, indexed.indices};
    view::merge_axes(views);
    plain = views[0];
    indexed.first = views[1];
    indexed.indices = views[2];
  }

  void use_words() {
    merge_axes();
    const int rank = plain.rank();
    plain = as_raw_bits(plain);
    indexed.first = as_raw_bits(indexed.first);
    if (plain.rank() == rank) return;
    indexed.stride *= plain.size(-1);
    indexed.indices = view::broadcast(view::unsqueeze(indexed.indices, rank), plain.shape());
    merge_axes();
  }
};

/// `first`, with a new first axis.
inline Tensor with_entries(const Tensor& first, int64_t entries, int64_t stride) {
  Shape shape = first.shape();
  Shape strides = first.strides();
  shape.insert(0, entries);
  strides.insert(0, stride);
  return view::strided(first, shape, strides, first.offset());
}

/// "abc" for three axes.
inline std::string axis_letters(int rank) { return {"abcdefgh", static_cast<size_t>(rank)}; }

}  // namespace weft::gpu
