#include "io/hub/checksum.h"

#include "core/fail.h"
#include "io/digest.h"
#include "io/hub/cache.h"

namespace weft::hub {

bool is_checksum(std::string_view etag) { return is_hex(etag, 64) || is_hex(etag, 40); }

bool matches_checksum(const std::filesystem::path& path, std::string_view etag) {
  platform::File file(path, platform::File::Mode::read);
  const bool is_git_blob = is_hex(etag, 40);
  Digest digest(is_git_blob ? Digest::Kind::sha1 : Digest::Kind::sha256);
  if (is_git_blob) digest.add(message("blob {}", file.size()) + '\0');
  std::string block(size_t{1} << 20, '\0');
  while (const size_t count = file.read(std::as_writable_bytes(std::span(block)))) {
    digest.add({block.data(), count});
  }
  return digest.finish() == etag;
}

}  // namespace weft::hub
