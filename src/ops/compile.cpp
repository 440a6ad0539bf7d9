#include "weft/compile.h"

#include "core/deferral.h"

namespace weft {

void fuse(const std::function<void()>& work) {
  then_run_deferred([&] { deferring(work); });
}

}  // namespace weft
