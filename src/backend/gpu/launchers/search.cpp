#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {

void search_sorted(Context&, const SearchSortedArgs&) {
  fail<UnsupportedError>("search_sorted", "not written yet");
}

}  // namespace weft::gpu
