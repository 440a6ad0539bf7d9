#include "backend/cpu/cpu_backend.h"
#include "core/fail.h"

namespace weft::cpu {

void CpuBackend::search_sorted(const SearchSortedArgs&) {
  fail<UnsupportedError>("search_sorted", "not written yet");
}

}  // namespace weft::cpu
