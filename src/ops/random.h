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

/// Checks a rate from 0 up to but not including 1, and draws a key unless it is 0.
DropoutMask draw_mask(std::string_view op, double rate, const Device& device);

}  // namespace weft::ops
