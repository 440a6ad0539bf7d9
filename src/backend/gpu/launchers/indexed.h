// What the launchers of gather and scatter share.
#pragma once

#include <string>

#include "backend/gpu/launchers/common.h"
#include "core/index_kernel_args.h"
#include "core/storage.h"
#include "core/view.h"

namespace weft::gpu {

/// The same elements as unsigned integers, which no kernel rounds. Those of more than 32 bits gain
/// a last axis of words.
inline Tensor as_words(const Tensor& x) {
  TensorImpl raw = x.impl();
  const auto bytes = static_cast<int64_t>(byte_size(raw.dtype));
  raw.dtype = bytes == 1 ? DType::u8 : bytes == 2 ? DType::u16 : DType::u32;
  if (const int64_t words = bytes / 4; words > 1) {
    for (int axis = 0; axis < x.rank(); ++axis) raw.strides[axis] *= words;
    raw.offset *= words;
    raw.shape.push_back(words);
    raw.strides.push_back(1);
  }
  return Tensor(std::make_shared<TensorImpl>(std::move(raw)));
}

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
    plain = as_words(plain);
    indexed.first = as_words(indexed.first);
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

/// Runs a kernel that is built on kernels/include/unravel.wgsl, with a thread for each `last_step`
/// elements of `shape`, `times` over.
inline void run_unravelled(Launch& launch, Shape shape, int64_t last_step, int64_t times = 1) {
  constexpr const char* names[] = {"size0", "size1", "size2", "size3",
                                   "size4", "size5", "size6", "size7"};
  for (int axis = 0; axis < shape.rank(); ++axis) launch.integer(names[axis], shape[axis]);
  launch.define("RANK", shape.rank()).sizes(shape);
  shape[-1] = ceil_div(shape[-1], last_step);
  launch.run(ceil_div(shape.numel() * times, 256));
}

}  // namespace weft::gpu
