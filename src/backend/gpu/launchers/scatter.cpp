#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void scatter(Context&, const ScatterArgs&) { fail<UnsupportedError>("scatter", "not written yet"); }

}  // namespace weft::gpu
