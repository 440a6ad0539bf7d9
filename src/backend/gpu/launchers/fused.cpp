#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void fused(Context&, const FusedArgs&) { fail<UnsupportedError>("fused", "not written yet"); }

}  // namespace weft::gpu
