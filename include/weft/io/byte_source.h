#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace weft {

/// Bytes that can be read by range: a file, a block of memory, or a kind of your own.
class ByteSource {
 public:
  /// `name` stands for the source in errors.
  ByteSource(std::string name, uint64_t size) : name_(std::move(name)), size_(size) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// A file whose ranges map() maps into memory. Throws NotFoundError.
  static std::shared_ptr<const ByteSource> from_file(const std::filesystem::path& path);
  static std::shared_ptr<const ByteSource> from_memory(std::string name, std::string bytes);

  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }

  /// These three throw FormatError for a range that passes the end.
  void read(uint64_t offset, std::span<std::byte> destination) const;
  std::string read_string(uint64_t offset, uint64_t count) const;
  /// The range without a copy, or null if this source cannot do that. Writing to the memory
  /// changes neither the source nor any other mapping, and it may outlive the source.
  std::shared_ptr<std::byte> map(uint64_t offset, uint64_t count) const;

 protected:
  /// Ranges are already checked, and never empty.
  virtual void read_range(uint64_t offset, std::span<std::byte> destination) const = 0;
  virtual std::shared_ptr<std::byte> map_range(uint64_t /*offset*/, size_t /*count*/) const {
    return nullptr;
  }

 private:
  void check_range(uint64_t offset, uint64_t count) const;

  std::string name_;
  uint64_t size_;
};

}  // namespace weft
