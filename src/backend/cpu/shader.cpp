#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::shader(const ShaderArgs&) { fail<UnsupportedError>("shader", "not written yet"); }

}  // namespace weft::cpu
