#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::sort(const SortArgs&) { fail<UnsupportedError>("sort", "not written yet"); }

}  // namespace weft::cpu
