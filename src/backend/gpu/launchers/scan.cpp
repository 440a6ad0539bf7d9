#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void scan(Context&, const ScanArgs&) { fail<UnsupportedError>("scan", "not written yet"); }

}  // namespace weft::gpu
