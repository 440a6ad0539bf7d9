// The Windows API, and the UTF-16 that it speaks.
#pragma once

#include <windows.h>

#include <string>
#include <string_view>

namespace weft::platform {

/// In both directions, what is not valid becomes U+FFFD.
inline std::wstring to_wide(std::string_view utf8) {
  std::wstring wide(utf8.size(), L'\0');
  const auto size = static_cast<int>(utf8.size());
  wide.resize(::MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, wide.data(), size));
  return wide;
}

inline std::string from_wide(std::wstring_view wide) {
  std::string utf8(3 * wide.size(), '\0');
  utf8.resize(::WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                    utf8.data(), static_cast<int>(utf8.size()), nullptr, nullptr));
  return utf8;
}

inline bool is_console(HANDLE handle) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle, &mode) != 0;
}

}  // namespace weft::platform
