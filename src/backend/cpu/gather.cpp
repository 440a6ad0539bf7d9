#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::gather(const GatherArgs&) { fail<UnsupportedError>("gather", "not written yet"); }

}  // namespace weft::cpu
