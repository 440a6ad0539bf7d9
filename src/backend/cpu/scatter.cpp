#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::scatter(const ScatterArgs&) {
  fail<UnsupportedError>("scatter", "not written yet");
}

}  // namespace weft::cpu
