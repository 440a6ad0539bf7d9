#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::semiring_matmul(const SemiringMatmulArgs&) {
  fail<UnsupportedError>("semiring_matmul", "not written yet");
}

}  // namespace weft::cpu
