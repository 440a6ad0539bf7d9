#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/fail.h"
#include "core/windows/api.h"
#include "io/platform.h"

namespace weft::platform {
namespace {

namespace fs = std::filesystem;

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr uint64_t end_of_file = UINT64_MAX;

HANDLE handle_of(int descriptor) { return LongToHandle(descriptor); }
bool is_on_disk(int descriptor) { return ::GetFileType(handle_of(descriptor)) == FILE_TYPE_DISK; }
DWORD transfer_size(size_t bytes) { return static_cast<DWORD>(std::min<size_t>(bytes, 1 << 30)); }

OVERLAPPED position(uint64_t offset) {
  OVERLAPPED at{};
  at.Offset = static_cast<DWORD>(offset);
  at.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return at;
}

/// Absolute, and past the old limit of 260 characters in the form that lifts it.
std::wstring full_name(const fs::path& path) {
  std::wstring name(::GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  name.resize(
      ::GetFullPathNameW(path.c_str(), static_cast<DWORD>(name.size()), name.data(), nullptr));
  if (name.size() < MAX_PATH || name.starts_with(LR"(\\?\)")) return name;
  return name.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + name.substr(1) : LR"(\\?\)" + name;
}

HANDLE open_handle(const fs::path& path, DWORD access, DWORD disposition) {
  return ::CreateFileW(full_name(path).c_str(), access, share_all, nullptr, disposition,
                       FILE_ATTRIBUTE_NORMAL, nullptr);
}

HANDLE open_handle(const fs::path& path, File::Mode mode) {
  switch (mode) {
    case File::Mode::append:
      return open_handle(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
    case File::Mode::create:
      return open_handle(path, GENERIC_WRITE, CREATE_NEW);
    case File::Mode::stream:
      return open_handle(path, GENERIC_WRITE, OPEN_EXISTING);
    default:
      return open_handle(path, GENERIC_READ, OPEN_EXISTING);
  }
}

/// What was typed, in at most `bytes` of UTF-8. A line that starts with Ctrl-D or Ctrl-Z is the
/// end.
std::string read_console(HANDLE console, size_t bytes) {
  constexpr wchar_t ctrl_d = 4, ctrl_z = 26;
  CONSOLE_READCONSOLE_CONTROL control{.nLength = sizeof control, .dwCtrlWakeupMask = 1 << ctrl_d};
  std::wstring typed(std::min<size_t>(bytes / 3, 4096), L'\0');
  const auto room = static_cast<DWORD>(typed.size() - 1);
  DWORD count = 0;
  do {  // Ctrl-C ends a read with nothing
    ::SetLastError(ERROR_SUCCESS);
    ::ReadConsoleW(console, typed.data(), room, &count, &control);
  } while (count == 0 && ::GetLastError() == ERROR_OPERATION_ABORTED);
  if (count == 0 || typed[0] == ctrl_d || typed[0] == ctrl_z) return "";
  if (DWORD more = 0; IS_HIGH_SURROGATE(typed[count - 1])) {
    ::ReadConsoleW(console, &typed[count], 1, &more, nullptr);
    count += more;
  }
  typed.resize(count);
  std::erase(typed, ctrl_d);
  return from_wide(typed);
}

/// Unlike MoveFileEx, this replaces a file that others have open. It needs Windows 10 and NTFS.
bool rename_as_posix(const fs::path& from, const fs::path& to) {
  // MinGW's headers lack FileRenameInfoEx and its flags.
  constexpr auto rename_info_ex = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
  constexpr DWORD replace_with_posix_semantics = 0x1 | 0x2;
  const std::wstring name = full_name(to);
  std::vector<std::byte> bytes(sizeof(FILE_RENAME_INFO) + name.size() * sizeof(wchar_t));
  auto* const info = reinterpret_cast<FILE_RENAME_INFO*>(bytes.data());
  std::memcpy(info, &replace_with_posix_semantics, sizeof(DWORD));
  info->FileNameLength = static_cast<DWORD>(name.size() * sizeof(wchar_t));
  std::memcpy(&bytes[offsetof(FILE_RENAME_INFO, FileName)], name.data(), info->FileNameLength);

  const HANDLE file = open_handle(from, DELETE, OPEN_EXISTING);
  if (file == INVALID_HANDLE_VALUE) return false;
  const BOOL renamed =
      ::SetFileInformationByHandle(file, rename_info_ex, info, static_cast<DWORD>(bytes.size()));
  ::CloseHandle(file);
  return renamed != 0;
}

}  // namespace

File::File(const fs::path& path, Mode mode, std::string name)
    : name_(name.empty() ? from_wide(path.native()) : std::move(name)) {
  descriptor_ = HandleToLong(open_handle(path, mode));
  if (descriptor_ == -1) fail_to(mode == Mode::read ? "read" : "write");
}

File File::standard_input() {
  File file;
  file.name_ = "standard input";
  const HANDLE process = ::GetCurrentProcess();
  HANDLE copy = nullptr;
  if (!::DuplicateHandle(process, ::GetStdHandle(STD_INPUT_HANDLE), process, &copy, 0, FALSE,
                         DUPLICATE_SAME_ACCESS)) {
    file.fail_to("read");
  }
  file.descriptor_ = HandleToLong(copy);
  return file;
}

File::~File() {
  if (descriptor_ != -1) ::CloseHandle(handle_of(descriptor_));
}

int File::release_for_reading() {
  const int descriptor = ::_open_osfhandle(descriptor_, _O_RDONLY);
  if (descriptor < 0) fail<IoError>(name_, "cannot read: too many open files");
  descriptor_ = -1;
  return descriptor;
}

void File::fail_to(std::string_view action) const {
  const auto code = static_cast<long>(::GetLastError());
  const std::string what = message("cannot {}: {}", action, std::system_category().message(code));
  for (const long path_fault :
       {ERROR_FILE_NOT_FOUND, ERROR_PATH_NOT_FOUND, ERROR_ACCESS_DENIED, ERROR_INVALID_NAME,
        ERROR_INVALID_DRIVE, ERROR_BAD_NETPATH, ERROR_BAD_NET_NAME, ERROR_DIRECTORY,
        ERROR_FILENAME_EXCED_RANGE, ERROR_CANT_RESOLVE_FILENAME}) {
    if (code == path_fault) fail<NotFoundError>(name_, "{}", what);
  }
  fail<IoError>(name_, "{}", what);
}

uint64_t File::size() const {
  LARGE_INTEGER size{};
  if (is_on_disk(descriptor_) && !::GetFileSizeEx(handle_of(descriptor_), &size)) fail_to("read");
  return size.QuadPart;
}

size_t File::read(std::span<std::byte> destination) {
  constexpr size_t surrogate_pair_bytes = 6;
  const HANDLE file = handle_of(descriptor_);
  if (is_console(file) && destination.size() >= surrogate_pair_bytes) {
    const std::string typed = read_console(file, destination.size());
    return typed.copy(reinterpret_cast<char*>(destination.data()), destination.size());
  }
  DWORD count = 0;
  // A pipe whose writer has finished is "broken".
  if (!::ReadFile(file, destination.data(), transfer_size(destination.size()), &count, nullptr) &&
      ::GetLastError() != ERROR_BROKEN_PIPE) {
    fail_to("read");
  }
  return count;
}

void File::read_at(uint64_t offset, std::span<std::byte> destination) const {
  while (!destination.empty()) {
    OVERLAPPED at = position(offset);
    DWORD count = 0;
    if (!::ReadFile(handle_of(descriptor_), destination.data(), transfer_size(destination.size()),
                    &count, &at) &&
        ::GetLastError() != ERROR_HANDLE_EOF) {
      fail_to("read");
    }
    if (count == 0) fail<IoError>(name_, "the file became shorter while it was being read");
    destination = destination.subspan(count);
    offset += count;
  }
}

std::shared_ptr<std::byte> File::map(uint64_t offset, size_t count) const {
  if (count == 0 || offset + count > size()) return nullptr;
  const HANDLE mapping =
      ::CreateFileMappingW(handle_of(descriptor_), nullptr, PAGE_WRITECOPY, 0, 0, nullptr);
  if (mapping == nullptr) return nullptr;
  SYSTEM_INFO system{};
  ::GetSystemInfo(&system);
  const size_t lead = offset % system.dwAllocationGranularity;
  const OVERLAPPED at = position(offset - lead);
  void* const start =
      ::MapViewOfFile(mapping, FILE_MAP_COPY, at.OffsetHigh, at.Offset, lead + count);
  ::CloseHandle(mapping);  // the view holds it
  if (start == nullptr) return nullptr;
  return {static_cast<std::byte*>(start) + lead, [=](std::byte*) { ::UnmapViewOfFile(start); }};
}

void File::write(std::span<const std::byte> bytes) {
  const bool can_seek = is_on_disk(descriptor_);
  while (!bytes.empty()) {
    OVERLAPPED at = position(end_of_file);
    DWORD count = 0;
    if (!::WriteFile(handle_of(descriptor_), bytes.data(), transfer_size(bytes.size()), &count,
                     can_seek ? &at : nullptr)) {
      fail_to("write");
    }
    bytes = bytes.subspan(count);
  }
}

void File::truncate() {
  FILE_END_OF_FILE_INFO end{};
  if (!::SetFileInformationByHandle(handle_of(descriptor_), FileEndOfFileInfo, &end, sizeof end)) {
    fail_to("write");
  }
}

void File::sync() {
  if (is_on_disk(descriptor_) && !::FlushFileBuffers(handle_of(descriptor_))) fail_to("write");
}

bool File::try_lock() {
  // The first byte, which Python's filelock takes too. Without locks the work goes ahead.
  OVERLAPPED at = position(0);
  return ::LockFileEx(handle_of(descriptor_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY,
                      0, 1, 0, &at) ||
         ::GetLastError() != ERROR_LOCK_VIOLATION;
}

bool is_device_name(const fs::path& path) { return full_name(path).starts_with(LR"(\\.\)"); }

std::error_code replace_file(const fs::path& from, const fs::path& to) {
  // A virus scanner or an indexer may hold a new file for a moment.
  for (DWORD pause = 10;; pause *= 2) {
    if (::MoveFileExW(full_name(from).c_str(), full_name(to).c_str(),
                      MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
      return {};
    }
    const DWORD code = ::GetLastError();
    const bool is_held = code == ERROR_ACCESS_DENIED || code == ERROR_SHARING_VIOLATION;
    if (is_held && rename_as_posix(from, to)) return {};
    if (!is_held || pause > 1000) return {static_cast<int>(code), std::system_category()};
    ::Sleep(pause);
  }
}

// NTFS journals its renames, and has no call for either of these.
void sync_folder(const fs::path& /*folder*/) {}
bool exchange_folders(const fs::path& /*first*/, const fs::path& /*second*/) { return false; }

}  // namespace weft::platform
