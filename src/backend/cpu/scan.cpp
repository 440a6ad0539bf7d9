#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::scan(const ScanArgs&) { fail<UnsupportedError>("scan", "not written yet"); }

}  // namespace weft::cpu
