#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::rope(const RopeArgs& /*args*/) {
  fail<UnsupportedError>("rope", "it is not available on cpu");
}

}  // namespace weft::cpu
