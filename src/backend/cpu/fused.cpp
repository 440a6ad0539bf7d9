#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::fused(const FusedArgs&) { fail<UnsupportedError>("fused", "not written yet"); }

}  // namespace weft::cpu
