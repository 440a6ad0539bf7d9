#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void gather(Context&, const GatherArgs&) { fail<UnsupportedError>("gather", "not written yet"); }

}  // namespace weft::gpu
