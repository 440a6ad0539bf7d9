#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::compact(const CompactArgs&) {
  fail<UnsupportedError>("compact", "not written yet");
}

}  // namespace weft::cpu
