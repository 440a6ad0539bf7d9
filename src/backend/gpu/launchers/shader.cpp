#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void shader(Context&, const ShaderArgs&) { fail<UnsupportedError>("shader", "not written yet"); }

}  // namespace weft::gpu
