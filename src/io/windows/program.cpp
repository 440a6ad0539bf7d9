#include <io.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <clocale>
#include <cstdlib>

#include "core/windows/api.h"
#include "io/platform.h"

// After windows.h, which it needs.
#include <shellapi.h>

namespace weft::platform {
namespace {

std::atomic<bool> was_interrupted = false;

HANDLE stream_handle(std::FILE* stream) {
  const int descriptor = ::_fileno(stream);  // negative in a program with no console
  return reinterpret_cast<HANDLE>(descriptor < 0 ? -1 : ::_get_osfhandle(descriptor));
}

std::vector<std::string> command_line_words() {
  int count = 0;
  wchar_t** const wide = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  if (wide == nullptr) return {};
  std::vector<std::string> words(count);
  std::transform(wide, wide + count, words.begin(), from_wide);
  ::LocalFree(static_cast<void*>(wide));
  return words;
}

// Returning FALSE lets the system end the process.
BOOL WINAPI note_interrupt(DWORD event) {
  if (was_interrupted.exchange(true)) return FALSE;
  // When its window closes, a process lasts until this returns, or for five seconds.
  if (event == CTRL_CLOSE_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

template <class Unit, class Write>
int write_all(std::basic_string_view<Unit> text, const Write& write) {
  while (!text.empty()) {
    DWORD count = 0;
    if (!write(text.data(), static_cast<DWORD>(std::min<size_t>(text.size(), 1 << 30)), &count)) {
      const DWORD code = ::GetLastError();
      if (code == ERROR_NO_DATA || code == ERROR_BROKEN_PIPE || code == ERROR_PIPE_NOT_CONNECTED) {
        return EPIPE;
      }
      return code == ERROR_DISK_FULL ? ENOSPC : EIO;
    }
    text.remove_prefix(count);
  }
  return 0;
}

}  // namespace

bool is_terminal(std::FILE* stream) { return is_console(stream_handle(stream)); }

int terminal_width() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!::GetConsoleScreenBufferInfo(stream_handle(stderr), &screen)) return 80;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

std::vector<std::string> start_program(int count, const char* const* arguments) {
  // With Microsoft's library, this decides how a path becomes a string. MinGW's always uses UTF-8.
  std::setlocale(LC_CTYPE, ".UTF8");
  for (std::FILE* stream : {stdout, stderr}) {
    if (DWORD mode = 0; ::GetConsoleMode(stream_handle(stream), &mode)) {
      ::SetConsoleMode(stream_handle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
  }
  // The arguments of main() itself have lost whatever the user's code page lacks.
  const bool are_from_main =
      __argv != nullptr &&
      std::equal(arguments, arguments + count, __argv, __argv + __argc,
                 [](std::string_view given, std::string_view own) { return given == own; });
  if (are_from_main) return command_line_words();
  return {arguments, arguments + count};
}

// Past the C library, which would turn "\n" into "\r\n" and read UTF-8 as the console's code page.
int write_text(std::FILE* stream, std::string_view text) {
  std::fflush(stream);
  const HANDLE handle = stream_handle(stream);
  if (is_console(handle)) {
    return write_all<wchar_t>(to_wide(text), [&](const wchar_t* units, DWORD size, DWORD* count) {
      return ::WriteConsoleW(handle, units, size, count, nullptr);
    });
  }
  return write_all(text, [&](const char* bytes, DWORD size, DWORD* count) {
    return ::WriteFile(handle, bytes, size, count, nullptr);
  });
}

void catch_interrupts() { ::SetConsoleCtrlHandler(note_interrupt, TRUE); }
bool interrupted() { return was_interrupted; }

}  // namespace weft::platform
