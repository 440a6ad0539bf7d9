#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace weft {

/// A checksum of bytes that arrive in pieces.
class Digest {
 public:
  enum class Kind { sha256, sha1 };

  explicit Digest(Kind kind = Kind::sha256);

  void add(std::string_view bytes);
  /// In lower-case hexadecimal. Nothing may be added after it.
  std::string finish();

 private:
  std::unique_ptr<void, void (*)(void*)> state_;
};

}  // namespace weft
