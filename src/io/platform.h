// The calls that differ between operating systems.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "core/environment.h"

namespace weft::platform {

/// An open file. A wrong path or a lack of permission throws NotFoundError, and any other failure
/// IoError.
class File {
 public:
  enum class Mode {
    read,
    append,  ///< made if it is missing; may be read too
    create,  ///< must not exist yet
    stream,  ///< an existing pipe or device, for writing
  };

  File() = default;
  /// `name` stands for the file in errors; by default it is the path.
  File(const std::filesystem::path& path, Mode mode, std::string name = "");
  static File standard_input();
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(name_, other.name_);
    return *this;
  }
  ~File();

  const std::string& name() const { return name_; }
  uint64_t size() const;

  /// Reads on from the last read(), and returns the count: 0 at the end.
  size_t read(std::span<std::byte> destination);
  /// Fills all of `destination`. Safe from several threads, but not to be mixed with read().
  void read_at(uint64_t offset, std::span<std::byte> destination) const;
  /// A copy-on-write mapping that may outlive the file; null if the system refuses.
  std::shared_ptr<std::byte> map(uint64_t offset, size_t count) const;
  /// Hands the file over, as a descriptor of the C library that the caller closes.
  int release_for_reading();

  void write(std::span<const std::byte> bytes);
  void truncate();
  /// Returns once the contents are on the disk.
  void sync();

  /// Takes the lock between processes, unless another has it. Closing the file frees it.
  bool try_lock();

 private:
  [[noreturn]] void fail_to(std::string_view action) const;

  int descriptor_ = -1;  // on Windows a handle, of which only 32 bits count
  std::string name_;
};

/// Whether `path` stands for a stream, as /dev/stdout does, whatever it leads to.
bool is_device_name(const std::filesystem::path& path);

/// Renames a file in one step, over any that has the name already.
std::error_code replace_file(const std::filesystem::path& from, const std::filesystem::path& to);

/// Makes renames inside `folder` survive a power cut, where the system can.
void sync_folder(const std::filesystem::path& folder);

/// Swaps two folders in one step. False, with nothing changed, where the system cannot.
bool exchange_folders(const std::filesystem::path& first, const std::filesystem::path& second);

bool is_terminal(std::FILE* stream);
/// The columns of the terminal on standard error; 80 if unknown.
int terminal_width();

/// For a program's main(): returns its arguments in UTF-8, which its standard streams and paths use
/// too from now on. A write to a closed pipe, or past the file size limit, becomes an error instead
/// of a signal.
std::vector<std::string> start_program(int count, const char* const* arguments);
/// Writes all of `text`, unbuffered. Returns 0, or the errno: EPIPE once the reader has gone.
int write_text(std::FILE* stream, std::string_view text);

/// From now on, the first Ctrl-C or request to terminate only makes interrupted() true.
void catch_interrupts();
bool interrupted();

}  // namespace weft::platform
