#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void sort(Context&, const SortArgs&) { fail<UnsupportedError>("sort", "not written yet"); }

}  // namespace weft::gpu
