#include "backend/cpu/platform.h"

#include <algorithm>
#include <bit>

#include "core/windows/api.h"

namespace weft::cpu {

int available_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  // A mask covers one group of 64 processors, so it counts only if someone has narrowed it.
  if (::GetProcessAffinityMask(::GetCurrentProcess(), &allowed, &present) && allowed != present) {
    return std::max(1, std::popcount(allowed));
  }
  return std::max(1, static_cast<int>(::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)));
}

std::string processor_name() {
  wchar_t wide[256] = {};
  DWORD bytes = sizeof wide;
  const LSTATUS status =
      ::RegGetValueW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
                     L"ProcessorNameString", RRF_RT_REG_SZ, nullptr, wide, &bytes);
  if (status != ERROR_SUCCESS) return "processor";
  const std::string name = platform::from_wide(wide);
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

// Large pages need a privilege, and must be asked for when the memory is allocated.
void prefer_huge_pages(std::byte* /*data*/, size_t /*bytes*/) {}

}  // namespace weft::cpu
