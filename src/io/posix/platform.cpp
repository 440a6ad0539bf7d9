#include "io/platform.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "core/fail.h"

namespace weft::platform {
namespace {

// macOS refuses a read or write of 2 GiB or more.
constexpr size_t max_transfer = size_t{1} << 30;

std::atomic<bool> was_interrupted = false;

template <class Call>
auto until_not_interrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

int open_flags(File::Mode mode) {
  switch (mode) {
    case File::Mode::append:
      return O_RDWR | O_CREAT | O_APPEND;
    case File::Mode::create:
      return O_WRONLY | O_CREAT | O_EXCL;
    case File::Mode::stream:
      return O_WRONLY;
    default:
      return O_RDONLY;
  }
}

}  // namespace

File::File(const std::filesystem::path& path, Mode mode, std::string name)
    : name_(name.empty() ? path.string() : std::move(name)) {
  descriptor_ = until_not_interrupted(
      [&] { return ::open(path.c_str(), open_flags(mode) | O_CLOEXEC, 0666); });
  if (descriptor_ < 0) fail_to(mode == Mode::read ? "read" : "write");
}

File File::standard_input() {
  File file;
  file.name_ = "standard input";
  file.descriptor_ = ::dup(STDIN_FILENO);
  if (file.descriptor_ < 0) file.fail_to("read");
  return file;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

int File::release_for_reading() { return std::exchange(descriptor_, -1); }

void File::fail_to(std::string_view action) const {
  const int code = errno;
  const std::string what = message("cannot {}: {}", action, std::generic_category().message(code));
  for (const int path_fault : {ENOENT, ENOTDIR, EISDIR, EACCES, ENAMETOOLONG, ELOOP}) {
    if (code == path_fault) fail<NotFoundError>(name_, "{}", what);
  }
  fail<IoError>(name_, "{}", what);
}

uint64_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail_to("read");
  return S_ISREG(status.st_mode) ? status.st_size : 0;
}

size_t File::read(std::span<std::byte> destination) {
  const ssize_t count = until_not_interrupted([&] {
    return ::read(descriptor_, destination.data(), std::min(destination.size(), max_transfer));
  });
  if (count < 0) fail_to("read");
  return count;
}

void File::read_at(uint64_t offset, std::span<std::byte> destination) const {
  while (!destination.empty()) {
    const ssize_t count = until_not_interrupted([&] {
      return ::pread(descriptor_, destination.data(), std::min(destination.size(), max_transfer),
                     static_cast<off_t>(offset));
    });
    if (count < 0) fail_to("read");
    if (count == 0) fail<IoError>(name_, "the file became shorter while it was being read");
    destination = destination.subspan(count);
    offset += count;
  }
}

std::shared_ptr<std::byte> File::map(uint64_t offset, size_t count) const {
  // Touching a mapped page past the end of the file would kill the process.
  if (offset + count > size()) return nullptr;
  const size_t lead = offset % ::sysconf(_SC_PAGESIZE);
  const size_t length = lead + count;
  void* const start = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor_,
                             static_cast<off_t>(offset - lead));
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(start) + lead, [=](std::byte*) { ::munmap(start, length); }};
}

void File::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = until_not_interrupted(
        [&] { return ::write(descriptor_, bytes.data(), std::min(bytes.size(), max_transfer)); });
    if (count < 0) fail_to("write");
    bytes = bytes.subspan(count);
  }
}

void File::truncate() {
  if (::ftruncate(descriptor_, 0) != 0) fail_to("write");
}

void File::sync() {
#if defined(F_FULLFSYNC)
  // On macOS fsync() stops at the drive's cache.
  if (::fcntl(descriptor_, F_FULLFSYNC) == 0) return;
#endif
  // EINVAL: this kind of file has nothing to sync.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail_to("write");
}

bool File::try_lock() {
  // Some network file systems have no locks; there the work goes ahead without one.
  return until_not_interrupted([&] { return ::flock(descriptor_, LOCK_EX | LOCK_NB); }) == 0 ||
         errno != EWOULDBLOCK;
}

bool is_device_name(const std::filesystem::path& path) {
  return path.parent_path() == "/dev" || path.parent_path() == "/dev/fd";
}

std::error_code replace_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  return error;
}

void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = ::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

bool exchange_folders([[maybe_unused]] const std::filesystem::path& first,
                      [[maybe_unused]] const std::filesystem::path& second) {
#if defined(RENAME_EXCHANGE)
  return ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
#elif defined(RENAME_SWAP)
  return ::renamex_np(first.c_str(), second.c_str(), RENAME_SWAP) == 0;
#else
  return false;
#endif
}

bool is_terminal(std::FILE* stream) { return ::isatty(::fileno(stream)) != 0; }

int terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::vector<std::string> start_program(int count, const char* const* arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return {arguments, arguments + count};
}

int write_text(std::FILE* stream, std::string_view text) {
  const bool is_whole = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
  return is_whole && std::fflush(stream) == 0 ? 0 : errno;
}

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { was_interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

bool interrupted() { return was_interrupted; }

}  // namespace weft::platform
