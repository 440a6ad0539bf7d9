#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void compact(Context&, const CompactArgs&) { fail<UnsupportedError>("compact", "not written yet"); }

}  // namespace weft::gpu
