#include "weft/io/byte_source.h"

#include <cstring>

#include "core/fail.h"
#include "io/platform.h"

namespace weft {
namespace {

class FileSource final : public ByteSource {
 public:
  explicit FileSource(platform::File file)
      : ByteSource(file.name(), file.size()), file_(std::move(file)) {}

 private:
  void read_range(uint64_t offset, std::span<std::byte> destination) const override {
    file_.read_at(offset, destination);
  }
  std::shared_ptr<std::byte> map_range(uint64_t offset, size_t count) const override {
    return file_.map(offset, count);
  }

  platform::File file_;
};

class MemorySource final : public ByteSource {
 public:
  MemorySource(std::string name, std::string bytes)
      : ByteSource(std::move(name), bytes.size()), bytes_(std::move(bytes)) {}

 private:
  void read_range(uint64_t offset, std::span<std::byte> destination) const override {
    std::memcpy(destination.data(), bytes_.data() + offset, destination.size());
  }

  std::string bytes_;
};

}  // namespace

std::shared_ptr<const ByteSource> ByteSource::from_file(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  if (exists(status) && !is_regular_file(status)) {
    fail<NotFoundError>(path.string(), "not a regular file");
  }
  return std::make_shared<FileSource>(platform::File(path, platform::File::Mode::read));
}

std::shared_ptr<const ByteSource> ByteSource::from_memory(std::string name, std::string bytes) {
  return std::make_shared<MemorySource>(std::move(name), std::move(bytes));
}

void ByteSource::check_range(uint64_t offset, uint64_t count) const {
  if (offset > size_ || count > size_ - offset) {
    fail<FormatError>(name_, "truncated: {} bytes are needed at offset {}, but it ends at {}",
                      count, offset, size_);
  }
}

void ByteSource::read(uint64_t offset, std::span<std::byte> destination) const {
  check_range(offset, destination.size());
  if (!destination.empty()) read_range(offset, destination);
}

std::string ByteSource::read_string(uint64_t offset, uint64_t count) const {
  check_range(offset, count);
  std::string bytes(count, '\0');
  read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::shared_ptr<std::byte> ByteSource::map(uint64_t offset, uint64_t count) const {
  check_range(offset, count);
  return count == 0 ? nullptr : map_range(offset, count);
}

}  // namespace weft
