#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::dequantize(const DequantizeArgs& /*args*/) {
  fail<UnsupportedError>("dequantize", "it is not available on cpu");
}

}  // namespace weft::cpu
