#pragma once

#include <string_view>
#include <vector>

#include "core/kernel_args.h"

namespace weft::ops {

/// While it lives, generators on this thread note the keys that they give out, or give the noted
/// ones again without advancing.
class KeyTape {
 public:
  enum class Mode { record, replay };

  KeyTape(std::vector<Tensor>& keys, Mode mode);
  KeyTape(const KeyTape&) = delete;
  KeyTape& operator=(const KeyTape&) = delete;
  ~KeyTape();

  /// The next key of a generator's state, through `tape` and those around it, if any.
  static Tensor draw(const Tensor& state, KeyTape* tape);

 private:
  std::vector<Tensor>& keys_;
  Mode mode_;
  size_t position_ = 0;
  KeyTape* outer_;
};

/// While it lives, ops on this thread take their `rows` rows for those of a larger batch, from the
/// row that the u32 scalar `first` holds. From one state of the generator, the parts of a batch
/// then drop what the whole would have, and draw other random numbers that differ between parts.
class PartOfBatch {
 public:
  PartOfBatch(Tensor first_row, int64_t row_count);
  PartOfBatch(const PartOfBatch&) = delete;
  PartOfBatch& operator=(const PartOfBatch&) = delete;
  ~PartOfBatch();

  const Tensor first;
  const int64_t rows;

 private:
  const PartOfBatch* outer_;
};

/// How far a mask advances the two counters that philox.h describes: one of them is 0.
struct MaskExtent {
  int64_t blocks = 0, rows = 0;
};

/// Checks a rate from 0 up to but not including 1, and draws a key unless it is 0. In a part of a
/// batch the key has two more words, from which the kernels count blocks and rows.
DropoutMask draw_mask(std::string_view op, double rate, const Device& device,
                      const MaskExtent& extent);

}  // namespace weft::ops
