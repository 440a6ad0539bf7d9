#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void semiring_matmul(Context&, const SemiringMatmulArgs&) {
  fail<UnsupportedError>("semiring_matmul", "not written yet");
}

}  // namespace weft::gpu
