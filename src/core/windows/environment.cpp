#include "core/environment.h"

#include "core/windows/api.h"

namespace weft::platform {
namespace {

std::wstring wide_variable(const char* name) {
  constexpr DWORD longest = 32'767;
  std::wstring value(longest, L'\0');
  const DWORD length = ::GetEnvironmentVariableW(to_wide(name).c_str(), value.data(), longest);
  return value.substr(0, length < longest ? length : 0);
}

}  // namespace

std::string environment(const char* name) { return from_wide(wide_variable(name)); }
std::filesystem::path home_folder() { return wide_variable("USERPROFILE"); }
std::filesystem::path user_cache_folder() { return wide_variable("LOCALAPPDATA"); }

}  // namespace weft::platform
