#pragma once

#include <cstring>
#include <span>

#include "weft/io/byte_source.h"

namespace weft::c_api {

/// The caller's bytes, where they lie.
class CallerMemory final : public ByteSource {
 public:
  /// `lease` is kept for as long as the bytes are in use. With `lend`, tensors may point into them,
  /// which is sound because nothing that the C API does writes to a weight.
  CallerMemory(std::string name, std::span<const char> bytes, std::shared_ptr<void> lease = nullptr,
               bool lend = false)
      : ByteSource(std::move(name), bytes.size()),
        bytes_(std::as_bytes(bytes)),
        lease_(std::move(lease)),
        lend_(lend) {}

 private:
  void read_range(uint64_t offset, std::span<std::byte> destination) const override {
    std::memcpy(destination.data(), &bytes_[offset], destination.size());
  }
  std::shared_ptr<std::byte> map_range(uint64_t offset, size_t /*count*/) const override {
    if (!lend_) return nullptr;
    return {lease_, const_cast<std::byte*>(&bytes_[offset])};
  }

  std::span<const std::byte> bytes_;
  std::shared_ptr<void> lease_;
  bool lend_;
};

}  // namespace weft::c_api
