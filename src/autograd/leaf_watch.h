#pragma once

#include "core/storage.h"

namespace weft::autograd {

/// Hears when backward() has added the last of its gradient to a leaf. Unlike a hook, it lets ops
/// go on adding straight into the leaf's memory.
class LeafWatch {
 public:
  virtual void finished(const GradSlot& leaf) = 0;

 protected:
  ~LeafWatch() = default;
};

/// Sets this thread's watch, or null for none, and returns the one before it.
LeafWatch* watch_leaves(LeafWatch* watch);

}  // namespace weft::autograd
